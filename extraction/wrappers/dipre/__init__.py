"""Extraction from a few seed records: DIPRE (Brin 1998; Kushmerick and Thomas 2003, section 2.7)."""
