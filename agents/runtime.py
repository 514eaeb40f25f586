"""Starts and stops the agents and the resources that they use."""

import asyncio
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager, closing

from ..config import limits
from ..config.settings import Settings
from ..search.searcher import Searcher
from ..store.store import get_store_path
from .base import MiaAgent
from .query.store_thread import open_store_thread
from .search_agent import SearchAgent
from .user_agent import UserAgent
from .worker_agents import ClassifierAgent, ExtractionAgent
from .workers.process_pool import ProcessPool
from .workers.tasks import warm_up_worker
from .xmpp.network import ROLES, Network, get_worker_account

_WORKER_CLASSES = {"classifier": ClassifierAgent, "extraction": ExtractionAgent}
_WARM_PROCESS_COUNT = 2  # the other processes start on demand
_SWITCH_INTERVAL_SECONDS = 0.0005  # while another thread holds the GIL, the event loop waits this long per system call


@asynccontextmanager
async def run_role_agents(
    network: Network,
    settings: Settings,
    roles: Collection[str] = ROLES,
    number: int | None = None,
    processes: int | None = None,
) -> AsyncIterator[list[MiaAgent]]:
    """Run one agent for each of `roles`. `number` is the workers' account suffix, and `processes` their pool size."""
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    async with AsyncExitStack() as stack:
        agents: list[MiaAgent] = []
        if worker_roles := [role for role in _WORKER_CLASSES if role in roles]:
            pool = stack.enter_context(closing(_start_pool(processes)))
            for role in worker_roles:
                agents.append(_WORKER_CLASSES[role](network, pool, get_worker_account(role, number)))
        if "user" in roles:
            reader = await stack.enter_async_context(open_store_thread(get_store_path(settings)))
            writer = await stack.enter_async_context(open_store_thread(get_store_path(settings)))
            agents.append(UserAgent(network, settings, reader, writer))
        if "search" in roles:
            agents.append(SearchAgent(network, settings, await stack.enter_async_context(Searcher(settings))))
        await stack.enter_async_context(connect_agents(*agents))
        yield agents


@asynccontextmanager
async def connect_agents(*agents: MiaAgent) -> AsyncIterator[None]:
    """Keep `agents` logged in for the duration of the block."""
    try:
        for error in await asyncio.gather(*(agent.connect() for agent in agents), return_exceptions=True):
            if error is not None:
                raise error
        for agent in agents:
            agent.on_login()  # only now are all local agents registered to receive its heartbeat
        yield
    finally:
        await asyncio.gather(*(agent.disconnect() for agent in agents))


def _start_pool(size: int | None) -> ProcessPool:
    pool = ProcessPool(size, limits.JOB_TIMEOUT_SECONDS)
    for _ in range(min(pool.size, _WARM_PROCESS_COUNT)):
        pool.submit(warm_up_worker)
    return pool
