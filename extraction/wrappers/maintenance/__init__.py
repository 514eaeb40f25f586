"""Wrapper maintenance (Kushmerick and Thomas 2003, section 2.5): verification and re-induction."""
