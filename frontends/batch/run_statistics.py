"""The counters of a batch run."""

import msgspec

from ...extraction.results import CONTENT_UNAVAILABLE_REASONS
from .tasks import CHECK_FAILURE_PREFIX, PageOutcome


class RunStatistics(msgspec.Struct):
    page_count: int = msgspec.field(default=0, name="pages")
    row_count: int = msgspec.field(default=0, name="rows")
    failure_count: int = msgspec.field(default=0, name="failed")
    failed_check_count: int = msgspec.field(default=0, name="failed_checks")
    empty_counts: dict[str, int] = msgspec.field(default_factory=dict, name="empty")
    """The number of pages without a row, by reason."""

    @property
    def has_unread_pages(self) -> bool:
        """Whether a page failed, or hid its content behind a bot wall or scripts."""
        return bool(self.failure_count or self.empty_counts.keys() & CONTENT_UNAVAILABLE_REASONS)

    def add_outcome(self, outcome: PageOutcome) -> None:
        self.page_count += 1
        self.row_count += len(outcome.rows)
        if outcome.failure:
            self.failure_count += 1
            if outcome.failure.startswith(CHECK_FAILURE_PREFIX):
                self.failed_check_count += 1
        elif reason := outcome.empty_reason:
            self.empty_counts[reason] = self.empty_counts.get(reason, 0) + 1
