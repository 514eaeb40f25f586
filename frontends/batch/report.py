"""The messages of `mia extract` about failed and empty pages, and its summary."""

from dataclasses import dataclass

from ...extraction.kinds.registry import KindSpec
from ..display import format_count
from ..io.console import print_message
from ..io.page_loader import format_page_name
from .run_statistics import RunStatistics
from .tasks import PageOutcome

_MAX_MESSAGES_PER_EMPTY_REASON = 10
_EXPLANATIONS = {
    "no match": "no match for the wrapper",
    "unparsed list": "a list with phone numbers, but no address that could be parsed; try --country or `mia learn`",
    "bot wall": "a bot wall stands in place of the page; save it from your browser and give the file",
    "needs scripts": "the page needs scripts to show its content; save it from your browser and give the file",
}


@dataclass(frozen=True)
class BatchReport:
    statistics: RunStatistics
    kind: KindSpec | None
    """None for a wrapper's records."""

    def add_outcome(self, outcome: PageOutcome) -> None:
        """Count `outcome`. Report each failure, and the first few empty pages for each reason."""
        self.statistics.add_outcome(outcome)
        if problem := self._describe_problem(outcome):
            print_message(f"mia: {format_page_name(outcome.url)}: {problem}")

    def format_totals(self) -> str:
        rows = format_count(self.statistics.row_count, self.kind.name if self.kind else "record")
        return f"{rows}, {self.statistics.failure_count:,} failed" if self.statistics.failure_count else rows

    def print_summary(self) -> None:
        if self.statistics.page_count > 1:
            summary = f"{self.statistics.page_count:,} pages: {self.format_totals()}"
            if empty_counts := self.statistics.empty_counts:
                parts = (f"{self._format_reason(reason)}: {count:,}" for reason, count in sorted(empty_counts.items()))
                summary += f", {sum(empty_counts.values()):,} empty ({', '.join(parts)})"
            print_message(summary)
        if self.statistics.failed_check_count:
            print_message(
                "`mia wrapper repair FILE PAGES -o NEW` learns a redesign; --no-check gives the rows as they are."
            )

    def _describe_problem(self, outcome: PageOutcome) -> str | None:
        if outcome.failure:
            return f"failed: {outcome.failure}"
        if outcome.empty_reason:
            if self.statistics.empty_counts[outcome.empty_reason] > _MAX_MESSAGES_PER_EMPTY_REASON:
                return None
            reason = self._format_reason(outcome.empty_reason)
            return _EXPLANATIONS.get(reason, f"{reason} found")
        if self.kind and self.kind.is_dated:
            undated_count = sum(not (row["start"] or row["end"]) for row in outcome.rows)
            if undated_count:
                return f"dates left open, since day and month cannot be told apart: {undated_count:,}"
        return outcome.warning

    def _format_reason(self, reason: str) -> str:
        if reason != "no address":
            return reason
        return f"no {self.kind.content_noun}" if self.kind else "no match"
