"""The base classes of the programs that text learners return."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import msgspec

from ...page import Page
from ...records import Row
from .alignment import Fragment
from .document import DocumentTokenizer, TokenizedDocument
from .index import TokenIndex
from .record_builder import RecordBuilder, fit_record_builder, remove_overlaps
from .training_set import InexpressibleError, TrainingSet

SlotValues = Iterable[tuple[str, str]]
"""The `(slot, value)` pairs of one record."""

_MIN_TRAINING_ACCURACY = 0.4


class TextProgram(msgspec.Struct, frozen=True, omit_defaults=True):
    tokenizer: DocumentTokenizer = msgspec.field(name="view")
    slots: dict[str, bool]
    link_slots: tuple[str, ...] = msgspec.field(name="links")

    def extract_records(self, document: TokenizedDocument) -> Iterable[SlotValues]:
        raise NotImplementedError

    def format_lines(self) -> Iterable[str]:
        raise NotImplementedError

    def extract_rows(self, page: Page) -> list[Row]:
        records = self.extract_records(self.tokenizer.tokenize_page(page))
        return [row for slot_values in records if (row := self._build_row(slot_values, page))]

    def format_rules(self) -> str:
        return "\n".join(self.format_lines())

    def _build_row(self, slot_values: SlotValues, page: Page) -> Row:
        values: dict[str, list[str]] = {}
        for slot, value in slot_values:
            if value:
                values.setdefault(slot, []).append(page.resolve_url(value) if slot in self.link_slots else value)
        return {
            slot: values[slot] if is_list else values[slot][0] for slot, is_list in self.slots.items() if slot in values
        }


class FragmentFinder(Protocol):
    """Finds the values of one or more slots, without assigning them to records."""

    def find_fragments(self, index: TokenIndex) -> Iterable[Fragment]: ...

    def format_lines(self) -> Iterable[str]: ...


class FragmentProgram[F: FragmentFinder](TextProgram, frozen=True):
    finders: tuple[F, ...]
    record_builder: RecordBuilder = msgspec.field(name="assembly")

    def extract_records(self, document: TokenizedDocument) -> Iterator[SlotValues]:
        index = TokenIndex([document])
        fragments = [
            fragment for fragment in self.find_fragments(index) if fragment.start < fragment.end < len(index.tokens)
        ]
        for record in self.record_builder.build_records(index, fragments, self.slots):
            yield [(fragment.slot, document.get_value(fragment.start, fragment.end)) for fragment in record]

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        for finder in self.finders:
            yield from finder.find_fragments(index)

    def format_lines(self) -> Iterator[str]:
        yield from self.record_builder.format_lines()
        for finder in self.finders:
            yield ""
            yield from finder.format_lines()


def build_program[F: FragmentFinder](training_set: TrainingSet, finders: Iterable[F]) -> FragmentProgram[F]:
    return FragmentProgram(
        training_set.tokenizer,
        dict(training_set.slots),
        training_set.link_slots,
        tuple(finders),
        fit_record_builder(training_set),
    )


def build_checked_program[F: FragmentFinder](
    learner: str, training_set: TrainingSet, finders: Iterable[F]
) -> FragmentProgram[F]:
    """Build the program. Raise `InexpressibleError` if a slot's recall or precision on `training_set` is too low."""
    program = build_program(training_set, finders)
    fragments = remove_overlaps(program.find_fragments(training_set.index), per_slot=True)
    for slot in training_set.labelled_slots:
        spans = {fragment.span for fragment in fragments if fragment.slot == slot}
        correct_count = len(spans.intersection(fragment.span for fragment in training_set.get_non_negatives(slot)))
        expected_count = min(training_set.count_records_with_slot(slot), len(training_set.get_positives(slot)))
        extracted_count = len(spans) if training_set.is_multi_record else 0
        if correct_count < _MIN_TRAINING_ACCURACY * max(expected_count, extracted_count):
            raise InexpressibleError(learner, f"none of its features distinguishes the values of slot {slot!r}")
    return program


def find_best_threshold(fragments: Iterable[Fragment], expected: Sequence[Fragment]) -> tuple[float, float]:
    """Return the best F1 of `fragments` against `expected` over all confidence thresholds, and that threshold."""
    expected_spans = {fragment.span for fragment in expected}
    best, correct_count = (0.0, 0.0), 0
    for count, fragment in enumerate(sorted(remove_overlaps(fragments), key=lambda fragment: -fragment.confidence), 1):
        correct_count += fragment.span in expected_spans
        best = max(best, (2 * correct_count / (count + len(expected_spans)), fragment.confidence))
    return best
