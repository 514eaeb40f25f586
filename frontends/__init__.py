"""The command line, the web pages and the HTTP API."""
