"""The notices that explain the results of a query to the user."""

from collections.abc import Iterable

from ...knowledge.topics import suggest_spelling
from ...search.services.osm import CREDIT
from ..jobs import SearchReport
from ..protocol import Result
from .resolver import ResolvedQuery
from .results import QueryResults

_SKIP_REASON_LABELS = {
    "bot wall": "behind a bot wall",
    "needs scripts": "built by scripts",
    "robots.txt": "forbidden by robots.txt",
}


def describe_location(resolved: ResolvedQuery) -> list[str]:
    centre = resolved.area.centre
    notices = []
    if resolved.town_in_topic:
        notices.append(f"Searched near {centre.label}, as the query says.")
    if centre.others:
        notices.append(f"Took {centre.label}. Also: {'; '.join(centre.others)}.")
    return notices


def describe_ineffective_settings(resolved: ResolvedQuery) -> list[str]:
    """A file with such settings still opens, since earlier releases accepted them."""
    return [f"In topics.toml, “{resolved.topic.name}”: {reason}." for reason in resolved.ineffective_settings]


def describe_fallback_link(link: str | None) -> list[str]:
    """Format `Update.link` for front-ends that show only text."""
    return [f"When nothing is open, try {link}"] if link else []


def describe_period(resolved: ResolvedQuery, results: QueryResults) -> list[str]:
    when = resolved.query.when
    if when and not resolved.kind.schedule:
        return [f"“{when}” counts only for events and departures. Places can be filtered by “open now”."]
    return [f"Took “{when}” for {results.period_label}."] if results.period_label else []


def describe_missing_results(resolved: ResolvedQuery, report: SearchReport, has_results: bool) -> list[str]:
    """Call it only after the search has ended."""
    notices = []
    if not has_results:
        notices.append(_explain_empty_result(resolved, report))
        if suggestion := suggest_spelling(resolved.topic):
            notices.append(f"Did you mean “{suggestion}”?")
    if report.unlocated_count:
        notices.append(f"Left out for want of a known postcode or town: {report.unlocated_count:,}.")
    return notices


def _explain_empty_result(resolved: ResolvedQuery, report: SearchReport) -> str:
    area = resolved.area
    progress = report.progress
    topic_clause = "" if resolved.topic.is_anything else f" for “{resolved.query.topic}”"
    prefix = f"Nothing found{topic_clause} within {area.radius_km:g} km of {area.centre.label}"
    if not resolved.query.search:
        return f"{prefix} in the store."
    skip_counts = [
        f"{progress.skipped[reason]:,} {label}"
        for reason, label in _SKIP_REASON_LABELS.items()
        if reason in progress.skipped
    ]
    if not progress.fetched and not skip_counts:
        return f"{prefix}: no page could be fetched." if report.failures else f"{prefix}: no source knows a page."
    content = f"{resolved.kind.name}s" if resolved.kind.has_slots else "an address"
    counts = [f"{progress.fetched:,} read", f"{progress.extracted:,} with {content}", *skip_counts]
    return f"{prefix}. Pages: {', '.join(counts)}."


def get_credits(results: Iterable[Result]) -> list[str]:
    """Return the attributions for stored results, which apply even if no service was queried."""
    is_from_osm = any("openstreetmap.org/" in source.url for result in results for source in result.sources)
    return [CREDIT] if is_from_osm else []
