"""Access control for XMPP accounts other than MIA's own agents."""

import hmac
from fnmatch import fnmatchcase

from .xmpp.connection import ConnectedAgent


class AccessControl:
    """On an external server, allows the accounts that match `allowed_patterns`.

    Anyone can register on the embedded server, so there an account must send the pairing token. A pairing lasts for
    the agent's current session, since the embedded server's accounts do not survive a restart.
    """

    def __init__(self, agent: ConnectedAgent, allowed_patterns: tuple[str, ...]) -> None:
        self._agent = agent
        self._allowed_patterns = allowed_patterns
        self._paired_sessions: dict[str, str] = {}

    def is_allowed(self, jid: str) -> bool:
        if self._agent.network.embedded:
            return self._paired_sessions.get(jid) == self._agent.session_id
        return any(fnmatchcase(jid, pattern.strip().lower()) for pattern in self._allowed_patterns)

    def pair_account(self, jid: str, token: str) -> bool:
        """Pair `jid` if `token` is correct. Return whether `jid` is allowed."""
        if hmac.compare_digest(token.strip().lower().encode(), self._agent.network.pairing_token.encode()):
            self._paired_sessions[jid] = self._agent.session_id
        return self.is_allowed(jid)
