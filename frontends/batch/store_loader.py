"""Saves the outcomes of a batch run to the store."""

import time
from collections.abc import Sequence
from pathlib import Path

from ...config.settings import load_settings
from ...extraction.results import SiteWrapper
from ...store import PageSnapshot, Store, get_store_path
from .tasks import PageOutcome


class StoreLoader:
    def __init__(self, config: Path | None, kind: str) -> None:
        self._kind = kind
        self._store = Store(get_store_path(load_settings(config)))

    def get_user_wrappers(self) -> tuple[SiteWrapper, ...]:
        """Learned wrappers are excluded: this run adds to them, so a resumed run would give other results."""
        table = self._store.wrappers
        hosts = dict.fromkeys(status.host for status in table.list_statuses() if status.origin == "user")
        wrappers = (wrapper for host in hosts for wrapper in table.get_host_wrappers(host, self._kind))
        return tuple(wrapper for wrapper in wrappers if wrapper.origin == "user")

    def save_outcomes(self, outcomes: Sequence[PageOutcome]) -> None:
        """A page that failed, or whose content was unavailable, is skipped so that its stored records remain."""
        outcomes = [outcome for outcome in outcomes if not outcome.failure]
        outcomes = [outcome for outcome in outcomes if outcome.empty_reason in (None, "no address")]
        snapshots = [
            PageSnapshot(outcome.url, outcome.source or outcome.url, outcome.result.records, self._kind)
            for outcome in outcomes
        ]
        self._store.save_pages(snapshots, time.time())
        for outcome in outcomes:
            for wrapper in outcome.result.learned:
                if wrapper.origin == "learned":
                    self._store.wrappers.add_wrapper(wrapper)

    def close(self) -> None:
        self._store.close()
