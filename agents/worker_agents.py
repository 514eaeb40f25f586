"""The classifier and extraction agents. They are stateless, so any number may join and leave."""

import asyncio
from collections.abc import Callable

from ..config.errors import PageError, UsageError
from .base import MiaAgent
from .jobs import Classify, ExtractPage, ScanPage
from .protocol import Body
from .workers import tasks
from .workers.process_pool import ProcessPool
from .xmpp.codec import Envelope
from .xmpp.network import Network

_JOBS_PER_PROCESS = 4  # enough to hide the round trip to the search agent


class _WorkerAgent(MiaAgent):
    def __init__(self, network: Network, pool: ProcessPool, account: str | None = None) -> None:
        super().__init__(network, account)
        self._pool = pool
        self.capacity = _JOBS_PER_PROCESS * pool.size

    async def _run_task[Job](self, function: Callable[[Job], Body], job: Job) -> Body:
        try:
            return await asyncio.wrap_future(self._pool.submit(function, job))
        except PageError as error:  # sent as `refuse`, since a retry on another worker would fail too
            raise UsageError(str(error)) from error


class ClassifierAgent(_WorkerAgent):
    """Decides whether a page is worth extracting and, if not, returns the reason."""

    role = "classifier"

    async def handle_request(self, envelope: Envelope) -> Body:
        match envelope.body:
            case Classify() as job:
                return await self._run_task(tasks.run_classifier_task, job)
        return await super().handle_request(envelope)


class ExtractionAgent(_WorkerAgent):
    """Turns a page into geocoded records, and returns the wrappers that it learned."""

    role = "extraction"

    async def handle_request(self, envelope: Envelope) -> Body:
        match envelope.body:
            case ExtractPage() as job:
                reply = await self._run_task(tasks.run_extraction_task, job)
                if job.classify:
                    self._count_classifier_job()
                return reply
            case ScanPage() as job:
                return await self._run_task(tasks.run_scan_task, job)
        return await super().handle_request(envelope)

    def _count_classifier_job(self) -> None:
        """Add a combined task to the status of the classifier agent that shares the pool."""
        for agent in self.network.local_agents.values():
            if isinstance(agent, ClassifierAgent):
                agent.completed_count += 1
