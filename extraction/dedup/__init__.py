"""Record matching and merging, shared by the page, the site, the store and `mia collect`."""
