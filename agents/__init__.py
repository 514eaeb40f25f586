"""The four agents, their messages and the XMPP runtime."""
