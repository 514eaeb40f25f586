"""Extracts structured data: JSON-LD, microdata, RDFa, h-card and store lists in scripts."""
