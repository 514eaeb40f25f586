"""Balances jobs across the worker agents of one role, and retries a job whose worker fails."""

import asyncio
from collections import Counter
from contextlib import suppress

from ...config import limits
from ...config.errors import MiaError, UsageError
from ..base import MiaAgent
from ..protocol import Body
from ..xmpp.peers import HEARTBEAT_INTERVAL_SECONDS, MAX_MISSED_HEARTBEATS, PeerLostError


class NoWorkerError(MiaError):
    """No agent of a role is alive, so the search cannot continue."""


class Dispatcher:
    def __init__(self, agent: MiaAgent, role: str) -> None:
        self._agent = agent
        self._role = role
        self._in_flight: Counter[str] = Counter()
        self._lock = asyncio.Lock()
        self._slot_freed = asyncio.Event()

    @property
    def capacity(self) -> int:
        return sum(self._get_worker_capacities().values())

    @property
    def has_only_local_workers(self) -> bool:
        """Whether there is a live worker, and all live workers run in this process."""
        worker_jids = self._get_worker_capacities().keys()
        return bool(worker_jids) and worker_jids <= self._agent.network.local_agents.keys()

    async def run_job[B: Body](self, job: Body, reply_type: type[B]) -> B:
        for _ in range(limits.MAX_JOB_ATTEMPTS - 1):
            try:
                return await self._attempt_job(job, reply_type)
            except UsageError, NoWorkerError:
                raise
            except MiaError:
                continue
        return await self._attempt_job(job, reply_type)

    async def _attempt_job[B: Body](self, job: Body, reply_type: type[B]) -> B:
        worker_jid = await self._wait_for_worker()
        self._in_flight[worker_jid] += 1
        # For a live worker that lost the job. It exceeds one job's timeout because the worker has a queue.
        timeout_seconds = limits.JOB_TIMEOUT_SECONDS * limits.MAX_JOB_ATTEMPTS
        try:
            async with asyncio.timeout(timeout_seconds):
                return await self._agent.request(worker_jid, job, reply_type)
        except TimeoutError as error:
            raise PeerLostError(f"{worker_jid} did not finish a page in {timeout_seconds} s") from error
        finally:
            self._in_flight[worker_jid] -= 1
            self._slot_freed.set()

    async def _wait_for_worker(self) -> str:
        """Return the JID of the least loaded worker, as soon as it has a free slot."""
        peers = self._agent.peers
        last_seen_tick = peers.tick_count
        async with self._lock:
            while True:
                capacities = self._get_worker_capacities()
                loads = {jid: self._in_flight[jid] / capacity for jid, capacity in capacities.items()}
                if loads and min(loads.values()) < 1:
                    return min(loads, key=loads.__getitem__)
                if loads:
                    last_seen_tick = peers.tick_count
                elif peers.tick_count - last_seen_tick > MAX_MISSED_HEARTBEATS:
                    raise NoWorkerError(f"no {self._role} agent is running")
                self._slot_freed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_INTERVAL_SECONDS / 10):
                        await self._slot_freed.wait()

    def _get_worker_capacities(self) -> dict[str, int]:
        peers = self._agent.peers
        return {
            jid: heartbeat.capacity
            for jid, heartbeat in peers
            if heartbeat.role == self._role and peers.get_live_heartbeat(jid)
        }
