"""SoftMealy (Hsu and Dung 1998; Kushmerick and Thomas 2003, 2.2): a finite-state transducer.

Each slot has one state inside its value and one after it. Transitions are disjunctive contextual rules on the boundary
between two tokens, so a value needs no delimiter token.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import msgspec

from ..alignment import Fragment, merge_fragments
from ..boundaries import BoundaryConcept, BoundaryDetector, detect_boundaries
from ..document import is_layout_token
from ..index import TokenIndex, to_bitset
from ..patterns import TokenCount
from ..program import FragmentProgram, build_checked_program
from ..training_set import TrainingSet

INITIAL_STATE = ""
_MIN_PRECISION = 0.8


class SlotState(msgspec.Struct, frozen=True):
    slot: str
    predecessors: tuple[str, ...] = msgspec.field(name="after")
    """The slots that have a transition to this state."""
    entry_rules: tuple[BoundaryDetector, ...] = msgspec.field(name="entries")
    exit_rules: tuple[BoundaryDetector, ...] = msgspec.field(name="exits")
    max_length: TokenCount = msgspec.field(name="longest")
    is_contiguous: bool = msgspec.field(name="one_piece")
    """No labelled value contains a tag or a line break."""

    def find_value_end(self, index: TokenIndex, start: int, exits: set[int]) -> int | None:
        """Return the next of `exits`. A contiguous value with a damaged delimiter ends at the next layout token."""
        for end in range(start + 1, min(start + self.max_length + 1, len(index.tokens))):
            if end in exits or (self.is_contiguous and is_layout_token(index.tokens[end])):
                return end
        return None


class Transducer(msgspec.Struct, frozen=True, tag="softmealy"):
    states: tuple[SlotState, ...]

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        transitions = defaultdict(list)
        for state in self.states:
            for boundary, confidences in detect_boundaries(index, state.entry_rules).items():
                transitions[boundary].append((max(confidences), state))
        exits = {state.slot: set(detect_boundaries(index, state.exit_rules)) for state in self.states}
        position, active_states = 0, {INITIAL_STATE}
        for start in sorted(transitions):
            if index.get_document_index(start) != index.get_document_index(position):
                active_states = {INITIAL_STATE}
            if start < position:
                continue
            enabled = [pair for pair in transitions[start] if not active_states.isdisjoint(pair[1].predecessors)]
            if not enabled:
                continue
            confidence, state = max(enabled, key=lambda pair: pair[0])
            if end := state.find_value_end(index, start, exits[state.slot]):
                position = end
                active_states = {state.slot} if end in exits[state.slot] else {state.slot, INITIAL_STATE}
                yield Fragment(start, end, state.slot, confidence)

    def format_lines(self) -> Iterator[str]:
        for state in self.states:
            yield f"{state.slot}, after {' or '.join(slot or 'the start' for slot in state.predecessors)}"
            yield from (f"  enter {rule}" for rule in state.entry_rules)
            yield from (f"  leave {rule}" for rule in state.exit_rules)


PROGRAM = FragmentProgram[Transducer]


def fit(training_set: TrainingSet) -> FragmentProgram[Transducer]:
    gap_boundaries: dict[str, list[int]] = defaultdict(list)  # by the slot that precedes the gap
    predecessors: dict[str, dict[str, None]] = defaultdict(dict)
    document_ranges = pairwise(training_set.index.offsets)
    for (start, end), records in zip(document_ranges, training_set.records_by_document, strict=True):
        path = [Fragment(start, start, INITIAL_STATE), *merge_fragments(records), Fragment(end - 1, end, INITIAL_STATE)]
        for source, target in pairwise(path):
            gap_boundaries[source.slot] += range(source.end, target.start + 1)
            predecessors[target.slot][source.slot] = None
    if training_set.is_multi_record:  # a slot that starts any record may start a document and follow any record
        last_slots = sorted({record[-1].slot for record in training_set.records})
        for slot in {record[0].slot for record in training_set.records}:
            predecessors[slot] |= dict.fromkeys([INITIAL_STATE, *last_slots])
    states = tuple(
        _learn_state(training_set, slot, tuple(predecessors[slot]), gap_boundaries)
        for slot in training_set.labelled_slots
    )
    return build_checked_program("softmealy", training_set, [Transducer(states)])


def _learn_state(
    training_set: TrainingSet, slot: str, predecessors: tuple[str, ...], gap_boundaries: dict[str, list[int]]
) -> SlotState:
    """Learn each rule only on the boundaries at which the transducer evaluates it."""
    values, tokens = training_set.get_positives(slot), training_set.index.tokens
    min_support, max_length = training_set.get_min_support(slot), training_set.get_max_length(slot)
    outside = to_bitset(boundary for predecessor in predecessors for boundary in gap_boundaries[predecessor])
    inside = to_bitset(boundary for value in values for boundary in range(value.start + 1, value.end + 1))
    entry_concept = BoundaryConcept.from_slot(training_set, slot, is_start=True, candidates=outside)
    exit_concept = BoundaryConcept.from_slot(training_set, slot, is_start=False, candidates=inside)
    return SlotState(
        slot,
        predecessors,
        entry_rules=tuple(entry_concept.learn_detectors(min_support, _MIN_PRECISION)),
        exit_rules=tuple(exit_concept.learn_detectors(min_support, _MIN_PRECISION)),
        max_length=2 * max_length if max_length < 500 else max_length,
        is_contiguous=not any(
            is_layout_token(token) for value in values for token in tokens[value.start + 1 : value.end]
        ),
    )
