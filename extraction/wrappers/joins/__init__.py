"""Records whose values are in separate locations (Jensen and Cohen 2001; Kushmerick and Thomas 2003, section 2.6)."""
