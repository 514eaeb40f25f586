"""Opening hours: found in text, written in OpenStreetMap's syntax, and evaluated for a moment."""
