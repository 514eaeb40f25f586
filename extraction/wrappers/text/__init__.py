"""Wrapper induction over token sequences (Kushmerick and Thomas 2003, sections 2 and 3)."""
