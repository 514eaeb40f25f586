"""The HTTP front-ends: the browser app, the pages without scripts, WML, the API and the wrapper studio."""
