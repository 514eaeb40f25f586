"""One run of `mia collect`."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...config.settings import Settings
from ..display import format_count
from ..io.console import print_message, show_progress
from ..io.output_path import describe_unchanged, has_content
from ..io.writers import Sheet
from .journal import Journal, open_journal
from .outputs import CollectOutputs
from .previous_table import PreviousTable, read_previous_table
from .report import SiteResult, build_report_row, get_report_columns, remove_duplicate_places
from .site_collector import SiteCollector
from .site_list import SiteList, read_site_list
from .table import build_place_sheet

_MAX_SITE_MESSAGES = 20
_LOG_INTERVAL_SECONDS = 15


def collect_sites(sites_path: Path, outputs: CollectOutputs, settings: Settings, max_pages: int, resume: bool) -> bool:
    """Return whether every site was read completely."""
    site_list = read_site_list(sites_path)
    previous_table = _read_since_table(outputs, site_list) or PreviousTable()
    with open_journal(sites_path, settings.data_directory, resume) as journal:
        results = remove_duplicate_places(_crawl_sites(site_list, journal, previous_table, settings, max_pages))
        # The user may have edited the files during the crawl, so they are read and checked again.
        places = build_place_sheet(results, site_list.extra_columns, _read_since_table(outputs, site_list))
        outputs.check_replaceable()
        report = Sheet("report", get_report_columns(site_list.extra_columns), list(map(build_report_row, results)))
        outputs.write_report(report)
        is_successful = all(result.collected.outcome in ("complete", "no address") for result in results)
        is_empty_failure = not is_successful and not any(result.collected.places for result in results)
        if is_empty_failure and outputs.table and not outputs.is_in_place and has_content(outputs.table):
            _print_outcomes(results, outputs.report)
            print_message(f"mia: {describe_unchanged(outputs.table)}")
            return False
        outputs.write_table(places, report)
    _print_outcomes(results, outputs.report or (outputs.table and f"the report sheet of {outputs.table}"))
    _print_place_counts(places, outputs)
    return is_successful


def _read_since_table(outputs: CollectOutputs, site_list: SiteList) -> PreviousTable | None:
    return read_previous_table(outputs.since, site_list.extra_columns) if outputs.since else None


def _crawl_sites(
    site_list: SiteList, journal: Journal, previous_table: PreviousTable, settings: Settings, max_pages: int
) -> list[SiteResult]:
    if journal.is_resumed:
        finished_sites = format_count(len(journal.entries), "site")
        print_message(f"Resuming: {finished_sites} done before. --restart would begin anew.")
    with show_progress("Sites", len(site_list.sites)) as update_progress:
        last_log_time = time.monotonic()

        def report_progress(site_count: int, page_count: int, place_count: int) -> None:
            nonlocal last_log_time
            note = f"{format_count(page_count, 'page')}, {format_count(place_count, 'place')}"
            update_progress(site_count, note=note)
            if not sys.stderr.isatty() and time.monotonic() - last_log_time > _LOG_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                print_message(f"{site_count:,} of {format_count(len(site_list.sites), 'site')}: {note}")

        collector = SiteCollector(journal, previous_table, max_pages, report_progress)
        try:
            return asyncio.run(collector.collect_all(site_list.sites, settings))
        except KeyboardInterrupt:
            print_message("Stopped. The same command resumes the run.")
            raise


def _print_outcomes(results: Sequence[SiteResult], report_location: Path | str | None) -> None:
    """Name the incomplete sites: all of them, or the first few if there is a report."""
    incomplete_results = [result for result in results if not result.is_complete]
    for result in incomplete_results[: _MAX_SITE_MESSAGES if report_location else None]:
        name = result.site.raw_url or f"line {result.site.line}"
        print_message(f"mia: {name}: {result.collected.outcome}: {result.collected.detail}")
    outcomes = _format_frequencies(result.collected.outcome for result in results)
    summary = f"{format_count(len(results), 'site')}: {outcomes}."
    print_message(f"{summary} The report is {report_location}." if report_location else summary)


def _print_place_counts(places: Sheet, outputs: CollectOutputs) -> None:
    summary = format_count(len(places.rows), "place")
    if outputs.table:
        summary += f" in {outputs.table}"
    if outputs.since and places.rows:
        summary += f": {_format_frequencies(row['status'] for row in places.rows)}"
    print_message(f"{summary}.")


def _format_frequencies(values: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {value}" for value, count in Counter(values).most_common())
