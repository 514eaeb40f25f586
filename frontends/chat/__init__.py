"""The chat front-end for ordinary XMPP clients."""
