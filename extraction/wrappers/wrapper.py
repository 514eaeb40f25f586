"""The public `Wrapper` class and its file format."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from ...config import limits
from ...config.errors import UsageError
from ...config.files import read_text, write_atomically
from ..page import Page, PageSource
from ..records import Row
from .example import Program
from .maintenance.profile import Profile, build_page_profile
from .maintenance.verifier import Verdict, Verifier
from .registry import get_program_type
from .slot_types import SlotType

FORMAT = "mia-wrapper"
VERSION = 1


class _FileHeader(msgspec.Struct):
    format: str
    version: int


class _WrapperFile(_FileHeader, omit_defaults=True):
    learner: str
    why: str
    slots: dict[str, bool]
    types: dict[str, SlotType]
    program: msgspec.Raw
    profile: Profile
    repaired: str
    examples: dict[str, Any] | None = None


@dataclass(frozen=True)
class Wrapper:
    """Extracts the records of one template."""

    learner: str
    program: Program
    slots: Mapping[str, bool]
    """Slot name -> whether the slot holds a list."""
    why: str = ""
    """The reason for which "auto" selected `learner`."""
    types: Mapping[str, SlotType] = field(default_factory=dict)
    profile: Profile = field(default_factory=Profile, repr=False)
    """Statistics of its output on pages where that was correct."""
    repaired: str = ""
    """The error of the wrapper from which `repair` made this one."""
    examples: dict[str, Any] | None = field(default=None, repr=False)
    """The studio's fields, pages and labels, if they were saved with it. Extraction does not use them."""

    def extract(self, page: PageSource, url: str | None = None) -> list[Row]:
        """Return the records of `page` in document order. A slot with no value is omitted."""
        rows = self.program.extract_rows(Page.from_source(page, url))
        return list(map(self.convert_types, rows)) if self.types else rows

    def convert_types(self, row: Row) -> Row:
        """Return a copy of `row` in which the strings of the slots in `types` are parsed."""
        converted = dict(row)
        for slot in self.types.keys() & row.keys():
            parse_value, filler = self.types[slot].parse_value, row[slot]
            converted[slot] = list(map(parse_value, filler)) if isinstance(filler, list) else parse_value(filler)
        return converted

    def check(self, page: PageSource, url: str | None = None) -> Verdict:
        """Check whether `page` still has the template that was learned. New content in that template passes."""
        verdict = self._verifier.check_page(Page.from_source(page, url))
        return replace(verdict, rows=list(map(self.convert_types, verdict.rows))) if self.types else verdict

    @cached_property
    def _verifier(self) -> Verifier:
        return Verifier(self.program, self.profile, self.types)

    def sharpened(self, pages: Iterable[PageSource]) -> Wrapper:
        """Return a wrapper with the same rules, whose profile also includes those of `pages` that pass the check."""
        outputs = map(self._verifier.run_program, _to_pages(pages))
        page_profiles = (build_page_profile(output) for output in outputs if self._verifier.check_output(output).ok)
        return replace(self, profile=sum(page_profiles, self.profile))

    def repair(self, pages: Iterable[PageSource], without: Collection[str] = ()) -> Wrapper:
        """Learn a new wrapper for the same slots from unlabelled `pages`. `without` names slots to drop.

        Return this wrapper if it works on all `pages`. Raise RepairError if they lack the records or a frequent slot.
        """
        from .maintenance.repair import reinduce_wrapper  # keeps the learners out of `import mia`

        if unknown_slots := set(without) - self.slots.keys():
            raise UsageError(f"there is no slot {min(unknown_slots)!r}; the slots are {', '.join(self.slots)}")
        page_list = _to_pages(pages)
        outputs = map(self._verifier.run_program, page_list)
        if (
            page_list
            and not without
            and all(output.rows and self._verifier.check_output(output).ok for output in outputs)
        ):
            return self
        slots = {name: is_list for name, is_list in self.slots.items() if name not in without}
        types = {name: slot_type for name, slot_type in self.types.items() if name in slots}
        learner, program, reason, profile, error = reinduce_wrapper(self._verifier, page_list, slots)
        return Wrapper(learner, program, slots, reason, types, profile, error)

    def show(self) -> str:
        """Return the program in human-readable form."""
        return self.program.format_rules()

    def to_json(self) -> str:
        program = msgspec.Raw(msgspec.json.encode(self.program))
        slots, types = dict(self.slots), dict(self.types)
        file = _WrapperFile(
            FORMAT, VERSION, self.learner, self.why, slots, types, program, self.profile, self.repaired, self.examples
        )
        return msgspec.json.encode(file).decode()

    @classmethod
    def from_json(cls, text: str, name: str = "the text") -> Wrapper:
        """Parse a wrapper file. Nothing in `text` is imported or executed. `name` identifies it in error messages."""
        _check_header(text, name)
        try:
            file = msgspec.json.decode(text, type=_WrapperFile)
            program = msgspec.json.decode(file.program, type=get_program_type(file.learner))
        except (msgspec.DecodeError, RecursionError, UsageError) as error:
            raise UsageError(f"{name} is a damaged wrapper: {error}") from error
        return cls(file.learner, program, file.slots, file.why, file.types, file.profile, file.repaired, file.examples)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the wrapper file to `path` atomically."""
        try:
            write_atomically(Path(path), msgspec.json.format(self.to_json()).encode() + b"\n", private=False)
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from error

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Wrapper:
        return cls.from_json(read_text(Path(path), limits.MAX_WRAPPER_BYTES), str(path))


def _to_pages(pages: Iterable[PageSource]) -> list[Page]:
    return [Page.from_source(pages)] if isinstance(pages, str | bytes | Page) else list(map(Page.from_source, pages))


def _check_header(text: str, name: str) -> None:
    try:
        header = msgspec.json.decode(text, type=_FileHeader)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{name} is {'a damaged' if FORMAT in text[:200] else 'not a'} wrapper: {error}") from error
    if header.format != FORMAT:
        raise UsageError(f"{name} is not a wrapper: its format is {header.format!r}")
    if header.version != VERSION:
        advice = "update MIA" if header.version > VERSION else "learn it again"
        raise UsageError(f"{name} has wrapper version {header.version}, and this MIA reads {VERSION}; {advice}")
