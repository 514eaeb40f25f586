"""Tracks live agents by heartbeats. XMPP servers detect neither a hung agent nor, reliably, a killed one."""

from collections.abc import Iterator

from ...config.errors import MiaError
from ..jobs import Heartbeat
from .network import ROLES

HEARTBEAT_INTERVAL_SECONDS = 1.0
MAX_MISSED_HEARTBEATS = 5
_EXPIRY_TICKS = 600


class PeerLostError(MiaError):
    """An agent has stopped responding."""


class PeerRegistry:
    """Time is counted in this agent's own heartbeats (ticks), so a stall of its event loop marks no peer as dead."""

    def __init__(self) -> None:
        self.tick_count = 0
        self._last_heartbeats: dict[str, tuple[int, Heartbeat]] = {}
        self._first_ticks: dict[str, int] = {}

    def advance_clock(self) -> None:
        self.tick_count += 1
        for jid in list(filter(self._has_expired, self._last_heartbeats)):
            del self._last_heartbeats[jid], self._first_ticks[jid]

    def record_heartbeat(self, jid: str, heartbeat: Heartbeat) -> None:
        self._first_ticks.setdefault(jid, self.tick_count)
        self._last_heartbeats[jid] = (self.tick_count, heartbeat)

    def _has_expired(self, jid: str) -> bool:
        """A dead client expires. A dead agent is listed until another of its role has joined in its place."""
        last_tick, heartbeat = self._last_heartbeats[jid]
        if self.tick_count - last_tick < _EXPIRY_TICKS:
            return False
        return heartbeat.role not in ROLES or any(
            other.role == heartbeat.role and self._first_ticks[other_jid] > last_tick for other_jid, other in self
        )

    def get_live_heartbeat(self, jid: str) -> Heartbeat | None:
        """Return the last heartbeat of `jid`, or None if it has missed more than `MAX_MISSED_HEARTBEATS`."""
        tick, heartbeat = self._last_heartbeats.get(jid, (0, None))
        return heartbeat if self.tick_count - tick <= MAX_MISSED_HEARTBEATS else None

    def __iter__(self) -> Iterator[tuple[str, Heartbeat]]:
        """Iterate over the JID and last heartbeat of each peer that has not expired, including dead ones."""
        return ((jid, heartbeat) for jid, (_, heartbeat) in self._last_heartbeats.items())
