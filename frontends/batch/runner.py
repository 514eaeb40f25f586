"""One run of `mia extract`: from the inputs through the workers to the output, the store and the report."""

import hashlib
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...agents.workers.process_pool import ProcessPool
from ...config import limits
from ...config.errors import UsageError
from ...extraction.engine import parse_country
from ...extraction.kinds.registry import PLACE, KindSpec, resolve_kind
from ...extraction.records import Row
from ...extraction.wrappers.wrapper import Wrapper
from ..io.console import print_message, print_rows, show_progress
from ..io.formats import STREAMED_FORMATS, create_writer, resolve_file_format
from ..io.output_path import check_output_path
from ..io.page_loader import STANDARD_INPUT, PageLoader, create_no_page_error, expand_text_directories, list_inputs
from .checkpoint import InputPosition, add_positions, skip_entries
from .cluster import ClusterPool
from .pipeline import ChunkResult, WorkerPool, process_pages
from .report import BatchReport
from .resumable_output import ResumableOutput, get_work_paths
from .run_statistics import RunStatistics
from .tasks import ApplyWrapper, FindRecords, Task, encode_kind

if TYPE_CHECKING:
    from .store_loader import StoreLoader


@dataclass(frozen=True)
class ExtractOptions:
    """The arguments of `mia extract`."""

    inputs: Sequence[str]
    kind: str | None
    wrapper: Path | None
    check: bool
    url: str | None
    format: str | None
    output: Path | None
    store: bool
    jobs: int | None
    scheduler: str | None
    config: Path | None
    country: str | None = None


def run_batch(options: ExtractOptions) -> RunStatistics:
    _validate_options(options)
    kind = resolve_kind(options.kind) if options.kind else PLACE
    wrapper = Wrapper.load(options.wrapper) if options.wrapper else None
    names = expand_text_directories(options.inputs) if wrapper and wrapper.profile.plain_text else options.inputs
    entries = list_inputs(names, options.url, options.output)
    with ExitStack() as stack:
        store = stack.enter_context(closing(_open_store(options, kind))) if options.store else None
        task = (
            ApplyWrapper(wrapper.to_json(), options.check)
            if wrapper
            else _create_extraction_task(kind, store, options.country)
        )
        output = stack.enter_context(_open_output(options.output, options.format, task)) if options.output else None
        start, statistics = (output.position, output.statistics) if output else (InputPosition(), RunStatistics())
        if output and start.page_count:
            print_message(f"mia: resuming after {start.page_count:,} pages")
            if not skip_entries(entries, start):
                raise output.create_resume_error("its input has changed")
        pages = add_positions(stack.enter_context(PageLoader(options.config)).load_entries(entries), start)
        chunks = process_pages(pages, task, lambda: _create_pool(options), always_use_pool=bool(options.scheduler))
        report = BatchReport(statistics, None if wrapper else kind)
        chunks = _record_chunks(stack.enter_context(closing(chunks)), report, store, options)
        stack.enter_context(closing(chunks))
        if output:
            _write_output(chunks, output, report, options)
        else:
            print_rows((row for chunk in chunks for row in _iter_rows(chunk)), options.format, task.columns)
            report.print_summary()
    return statistics


def _validate_options(options: ExtractOptions) -> None:
    if options.kind and options.wrapper:
        raise UsageError("--kind and --wrapper exclude each other, because a wrapper defines its own slots")
    if options.store and options.wrapper:
        raise UsageError("--store takes places; to read them with your wrapper, give it to `mia wrapper add` first")
    if options.store and STANDARD_INPUT in options.inputs and not options.url:
        raise UsageError("--store needs the URL of the page on standard input: add --url")
    if options.output:
        rule_file = None if (options.kind or "").isidentifier() else options.kind
        for path in (options.output, *get_work_paths(options.output.resolve())):
            check_output_path(path, [*options.inputs, options.wrapper, rule_file], options.config)


def _open_store(options: ExtractOptions, kind: KindSpec) -> StoreLoader:
    from .store_loader import StoreLoader  # keeps SQLite and the gazetteer out of other runs

    return StoreLoader(options.config, kind.name)


def _create_extraction_task(kind: KindSpec, store: StoreLoader | None, country: str | None) -> Task:
    wrappers = store.get_user_wrappers() if store else ()
    return FindRecords(encode_kind(kind), locate=bool(store), wrappers=wrappers, country=parse_country(country))


def _create_pool(options: ExtractOptions) -> WorkerPool:
    if options.scheduler:
        return ClusterPool(options.scheduler, options.jobs)
    return ProcessPool(options.jobs, limits.BATCH_JOB_TIMEOUT_SECONDS)


def _open_output(path: Path, requested_format: str | None, task: Task) -> closing[ResumableOutput]:
    format = resolve_file_format(path, requested_format, STREAMED_FORMATS)
    country = task.country if isinstance(task, FindRecords) else None
    options_digest = hashlib.sha256(f"{(task, format)!r}{country or ''}".encode()).hexdigest()
    return closing(ResumableOutput(path.resolve(), create_writer(format, task.columns, as_file=True), options_digest))


def _record_chunks(
    chunks: Iterator[ChunkResult], report: BatchReport, store: StoreLoader | None, options: ExtractOptions
) -> Generator[ChunkResult]:
    """Yield each chunk after it is stored and counted. Rows that stream to a terminal replace the progress bar."""
    streams_to_terminal = not options.output and options.format in STREAMED_FORMATS and sys.stdout.isatty()
    with show_progress("Pages", enabled=not streams_to_terminal) as update_progress:
        for chunk in chunks:
            if store:
                store.save_outcomes(chunk.outcomes)
            for outcome in chunk.outcomes:
                report.add_outcome(outcome)
            if report.statistics.page_count > 1:
                update_progress(report.statistics.page_count, note=report.format_totals())
            yield chunk
    if not report.statistics.page_count:
        raise create_no_page_error(options.inputs)


def _write_output(
    chunks: Iterator[ChunkResult], output: ResumableOutput, report: BatchReport, options: ExtractOptions
) -> None:
    try:
        for chunk in chunks:
            output.add_rows(_iter_rows(chunk), chunk.position)
        report.print_summary()
        output.commit()
    finally:
        if output.is_resumable:
            print_message(f"mia: {options.output} is unfinished; the same command resumes it")


def _iter_rows(chunk: ChunkResult) -> Iterator[Row]:
    return (row for outcome in chunk.outcomes for row in outcome.rows)
