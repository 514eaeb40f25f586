"""Processing that applies to every request: access control, security headers and error responses."""
