"""The jobs of the search agent: one search, or one site for `mia collect`."""
