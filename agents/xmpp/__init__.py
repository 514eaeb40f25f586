"""The XMPP transport: accounts, connections, the message codec and the embedded server."""
