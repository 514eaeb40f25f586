"""A worker pool on a Dask cluster. Its workers receive the pages, and need MIA installed but no shared disk."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ...agents.workers.process_pool import WorkerLostError
from ...config.errors import MiaError, UsageError
from .tasks import PageOutcome

CONNECT_TIMEOUT_SECONDS = 10
FIRST_WORKER_TIMEOUT_SECONDS = 120
_JOBS_PER_THREAD = 2  # one is transferred while the other runs


@dataclass(frozen=True)
class _ClusterFuture:
    dask_future: Any
    scheduler_address: str

    def done(self) -> bool:
        return bool(self.dask_future.done())

    def result(self) -> list[PageOutcome]:
        with _translate_errors(self.scheduler_address):
            outcomes: list[PageOutcome] = self.dask_future.result()
        return outcomes


class ClusterPool:
    """Dask itself retries a job whose worker dies, and gives up on one that has killed several."""

    def __init__(self, scheduler_address: str, size: int | None = None) -> None:
        try:
            distributed = import_module("distributed")
        except ImportError as error:
            raise UsageError("--scheduler needs Dask: pip install 'mia-agents[cluster]'") from error
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its errors are reported in one line
        self._address = scheduler_address
        try:
            self._client = distributed.Client(self._address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise MiaError(f"cannot reach a Dask scheduler at {self._address}: {error}") from error
        self._wait_for_first_worker()
        self.size: int = size or _JOBS_PER_THREAD * sum(self._client.nthreads().values())

    def submit(self, function: Callable[[], list[PageOutcome]]) -> _ClusterFuture:
        with _translate_errors(self._address):
            return _ClusterFuture(self._client.submit(function, pure=False), self._address)

    def close(self) -> None:
        self._client.close()

    def _wait_for_first_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT_SECONDS)
        except TimeoutError as error:
            self.close()
            raise MiaError(f"the Dask scheduler at {self._address} has no workers") from error


@contextmanager
def _translate_errors(scheduler_address: str) -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise WorkerLostError("its worker died") from error
    except Exception as error:  # a page's own failure is returned as an outcome, never raised
        raise MiaError(f"the Dask cluster at {scheduler_address} failed: {error!r}") from error
