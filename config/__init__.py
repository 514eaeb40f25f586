"""Settings, limits, file access and user-facing errors."""
