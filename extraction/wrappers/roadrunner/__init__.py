"""Wrappers without labels: RoadRunner (Crescenzi, Mecca and Merialdo 2001; Kushmerick and Thomas 2003, section 2.7)."""
