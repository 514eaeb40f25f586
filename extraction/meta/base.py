"""The interface between the extraction pipeline and one kind of record."""

from collections.abc import Sequence
from typing import Literal, Protocol

from ..page import Page
from ..records import Method, Record, Row
from .record_lists import RecordList

Supervision = Literal["semi", "weak"]
"""Figure 11: an extraction must match a pattern derived from the knowledge base, or only a generalised one."""

WrapperClass = Literal["no-html", "look-ahead"]
"""Figure 11: no extraction holds markup, or an extraction runs across markup up to its right delimiter."""


class Extractor(Protocol):
    """Extracts from one page. It starts with its pattern matches, and wrapper rows are added to them."""

    page: Page
    kind: str

    def find_record_lists(self) -> list[RecordList]:
        """The lists in which the patterns found records."""

    def derive_meta_examples(
        self, record_list: RecordList, wrapper_class: WrapperClass, whole: bool = True, /
    ) -> list[Row]:
        """The list's most confident rows as printed: the `whole` record, or only what the patterns match."""

    def filter_valid_rows(self, rows: Sequence[Row], supervision: Supervision) -> list[Row]:
        """The extractions that pass the knowledge base's check."""

    def has_unmatched_rows(self, record_list: RecordList, /) -> bool:
        """Whether the list has a row that the patterns missed and that weak supervision would accept."""

    def add_rows(self, rows: Sequence[Row], method: Method, by_user: bool = False) -> None:
        """Add validated rows, in page order."""

    def build_records(self) -> list[Record]:
        """Everything found, each record once."""
