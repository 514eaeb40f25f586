"""Learning from meta-examples (Kushmerick and Thomas 2003, section 3.3.2), for records of any kind."""
