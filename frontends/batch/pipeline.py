"""Distributes pages to workers in chunks, and yields the outcomes in input order with bounded read-ahead.

Chunk boundaries depend only on the pages, and learned wrappers never leave their chunk. The result is therefore the
same with any number of workers, after a worker has died, and after resuming at the end of a chunk.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import NamedTuple, Protocol

from ...agents.workers.process_pool import WorkerLostError
from ...search.finds import Document
from ..io.page_loader import LoadedPage
from .checkpoint import InputPosition, PositionedPage
from .tasks import Job, PageOutcome, Task, merge_learned_wrappers

CHUNK_PAGES = 32
CHUNK_BYTES = 4 * 1024 * 1024
_CHUNKS_PER_WORKER = 3
_ATTEMPTS_PER_PAGE = 2


class JobFuture(Protocol):
    def done(self) -> bool: ...

    def result(self) -> list[PageOutcome]:
        """Wait for the outcomes. Raise WorkerLostError if the worker died or timed out."""


class WorkerPool(Protocol):
    """Local processes or a cluster."""

    @property
    def size(self) -> int:
        """The number of concurrent jobs that keeps all workers busy."""

    def submit(self, function: Callable[[], list[PageOutcome]], /) -> JobFuture: ...

    def close(self) -> None:
        """Abandon the unfinished jobs."""


class ChunkResult(NamedTuple):
    outcomes: list[PageOutcome]
    position: InputPosition


class _SubmittedChunk(NamedTuple):
    job: Job
    future: JobFuture
    position: InputPosition


def process_pages(
    pages: Iterable[PositionedPage], task: Task, create_pool: Callable[[], WorkerPool], *, always_use_pool: bool = False
) -> Generator[ChunkResult]:
    """Unless `always_use_pool` is set, a single page is processed here, which is faster than starting a worker."""
    remaining_pages = iter(pages)
    first_pages = list(islice(remaining_pages, 2))
    if len(first_pages) < (1 if always_use_pool else 2):
        yield from (ChunkResult(Job(task, (page,)).run(), position) for page, position in first_pages)
        return
    with closing(create_pool()) as pool:
        in_flight: deque[_SubmittedChunk] = deque()
        for chunk, position in _split_into_chunks(chain(first_pages, remaining_pages)):
            job = Job(task, chunk)
            in_flight.append(_SubmittedChunk(job, pool.submit(job.run), position))
            while in_flight and (in_flight[0].future.done() or len(in_flight) >= _CHUNKS_PER_WORKER * pool.size):
                yield _wait_for_chunk(pool, in_flight.popleft())
        while in_flight:
            yield _wait_for_chunk(pool, in_flight.popleft())


def _split_into_chunks(pages: Iterable[PositionedPage]) -> Iterator[tuple[tuple[LoadedPage, ...], InputPosition]]:
    chunk: list[LoadedPage] = []
    byte_count = 0
    for page, position in pages:
        chunk.append(page)
        if isinstance(page, Document):
            byte_count += len(page.body)
        if len(chunk) == CHUNK_PAGES or byte_count >= CHUNK_BYTES:
            yield tuple(chunk), position
            chunk, byte_count = [], 0
    if chunk:
        yield tuple(chunk), position


def _wait_for_chunk(pool: WorkerPool, chunk: _SubmittedChunk) -> ChunkResult:
    try:
        return ChunkResult(chunk.future.result(), chunk.position)
    except WorkerLostError:
        return ChunkResult(_retry_page_by_page(pool, chunk.job), chunk.position)


def _retry_page_by_page(pool: WorkerPool, job: Job) -> list[PageOutcome]:
    """Only a page that kills its worker on every attempt fails."""
    outcomes, learned_wrappers = [], job.learned_wrappers
    for page in job.pages:
        outcomes.append(_run_single_page(pool, Job(job.task, (page,), learned_wrappers)))
        learned_wrappers = merge_learned_wrappers(learned_wrappers, outcomes[-1])
    return outcomes


def _run_single_page(pool: WorkerPool, job: Job) -> PageOutcome:
    failure = None
    for _ in range(_ATTEMPTS_PER_PAGE):
        try:
            return pool.submit(job.run).result()[0]
        except WorkerLostError as error:
            failure = str(error)
    return PageOutcome(job.pages[0].url, failure=failure)
