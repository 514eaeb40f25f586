"""Wrapper re-induction (Lerman and Minton 2000): label new pages by the profile, learn from them, validate the result.

Unlike a user's labels, the generated labels have errors and omissions. A repair that fails validation is refused.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean, median_high
from typing import NamedTuple

from msgspec.structs import replace

from ....config.errors import UsageError
from ...page import Page
from ...page.tokens import strip_whitespace
from ...records import Row
from ..dispatch import learn_program
from ..dom.program import DomProgram
from ..dom.visibility import SkippedStyles
from ..example import Example, Program, Task, get_slot_values
from ..model_selection import LearnerSelection
from .candidate_scorer import CandidateScorer
from .candidates import CandidateFinder, get_structured_page
from .column_scorer import ColumnScorer, ScoredCandidate
from .coverage import has_no_results_message
from .discovery import TableFinder
from .known_records import find_known_record, restore_known_lists
from .list_values import complete_list
from .page_areas import is_peripheral, remove_styled_text
from .profile import Profile, build_profile
from .verifier import PERIPHERAL_ROWS_REASON, RepairError, Verdict, Verifier, get_unavailable_reason
from .wrapper_output import collect_slot_values, quote_truncated, sample_evenly

MAX_LABELLED_PAGES = 12
_MAX_COMPLETE_ROWS = 8  # of one page
_MIN_F1 = 0.6
_RULE_PENALTY = 0.03  # in F1, for each rule beyond a slot's first
_MIN_RELATIVE_RECALL, _MIN_RELATIVE_FILL_RATE = 0.9, 0.7
"""For a program that extracts rows beyond the labels: its recall, and the fill rate of the additional rows."""
_MAX_LIST_GROWTH = 3  # relative to the old number of values per row
_MIN_MENU_LENGTH = 6
_MIN_KNOWN_CONTENT_SCORE = 0.2
_NAMING_FEATURE = re.compile(r"(?:label|name|class|link|word)=(?:_ )?[^\W\d_]")


class RepairResult(NamedTuple):
    learner: str
    program: Program
    reason: str
    """Why `learner` was selected."""
    profile: Profile
    old_error: str


def reinduce_wrapper(old: Verifier, pages: Sequence[Page], slots: Mapping[str, bool]) -> RepairResult:
    """Learn a program for `slots` from unlabelled `pages`. Raise `RepairError` if no valid one is found."""
    if not pages:
        raise UsageError("repair needs at least one page")
    scorers = [scorer for scorer in old.slots if scorer.name in slots]
    verdicts = {page: _check_old_program(old, page) for page in sample_evenly(pages, MAX_LABELLED_PAGES)}
    skipped_styles = _get_skipped_styles(old.program, scorers)
    examples, labelled_pages = [], []
    for page, verdict in verdicts.items():
        filtered_page = remove_styled_text(page, skipped_styles)
        if rows := _label_page(filtered_page, verdict, old, scorers, slots):
            examples.append(Example(filtered_page, rows))
            labelled_pages.append(page)
    if not examples:
        raise RepairError(f"cannot repair: {_explain_missing_records(pages[0], old.profile)}")
    trial = _learn_from_labels(examples, old, scorers)
    failed_slots = {name for verdict in verdicts.values() for name in verdict.spoiled}
    filled_slots = {name for verdict in verdicts.values() for name, fill_rate in verdict.fill.items() if fill_rate}
    program = _restore_old_rules(trial, old.program, filled_slots - failed_slots, examples)
    profile = build_profile(program, examples, old.profile.plain_text)
    profile = replace(profile, is_list=old.profile.is_list, excluded_row_keys=())
    _validate_repair(Verifier(program, profile, old.types), old, scorers, labelled_pages)
    old_errors = [reason for verdict in verdicts.values() for reason in verdict.reasons]
    old_error = old_errors[0] if old_errors else "no fault was seen"
    return RepairResult(trial.selection.learner, program, trial.selection.reason, profile, old_error)


def _get_skipped_styles(program: Program, scorers: Sequence[CandidateScorer]) -> SkippedStyles:
    """Return the styles that no known value had. Only DOM rules can skip text."""
    if not isinstance(program, DomProgram):
        return ()
    rules = [rule for slot in program.slots for rule in slot.rules if rule.source is None]
    hidden: SkippedStyles = ("hidden",) if all("hidden" in rule.skips for rule in rules) else ()
    return hidden if any(scorer.is_struck_out for scorer in scorers) else (*hidden, "struck-out")


def _check_old_program(old: Verifier, page: Page) -> Verdict:
    """For an empty output, skip the check's search for records, which labelling repeats."""
    output = old.run_program(page)
    return old.check_output(output) if output.rows else Verdict(("it found no records",))


def _label_page(
    page: Page, verdict: Verdict, old: Verifier, scorers: Sequence[CandidateScorer], slots: Mapping[str, bool]
) -> list[Row]:
    source_page, page = page, get_structured_page(page, old.program, old.profile.plain_text)
    is_text = page is not source_page
    if get_unavailable_reason(page):
        return []
    has_wrong_rows = verdict.left_out or PERIPHERAL_ROWS_REASON in verdict.reasons
    trusted_slots = [] if has_wrong_rows else [name for name in slots if name not in verdict.spoiled]
    trusted_values = {name: set(collect_slot_values(verdict.rows, name)) for name in trusted_slots}
    column_scorer = ColumnScorer(CandidateFinder(page), trusted_values)
    known_record = None if old.profile.is_list else find_known_record(page, old.profile)
    if not (old.profile.is_list or known_record):
        scorers = [_ignore_identifying_content(scorer, old.profile) for scorer in scorers]
    table = TableFinder(old.profile, scorers, column_scorer).find_table()
    if table is None or not table.is_plausible(scorers):
        return []
    rows = [_build_row(record, slots, scorers, column_scorer) for record in table.records]
    if is_text and _starts_with_title(rows, scorers):
        del rows[0]
    return [restore_known_lists(row, known_record, column_scorer.finder) for row in rows] if known_record else rows


def _ignore_identifying_content(scorer: CandidateScorer, profile: Profile) -> CandidateScorer:
    """On the page of another record, a known title is a link to the known record, as under "also viewed"."""
    is_identifying = scorer.distinct_ratio == 1 and not scorer.is_multi_valued and not scorer.label_features
    return CandidateScorer(scorer.name, profile, uses_content=False) if is_identifying else scorer


def _build_row(
    record: Mapping[str, Sequence[ScoredCandidate]],
    slots: Mapping[str, bool],
    scorers: Sequence[CandidateScorer],
    column_scorer: ColumnScorer,
) -> Row:
    row: Row = {}
    scorer_by_name = {scorer.name: scorer for scorer in scorers}
    for name in filter(record.__contains__, slots):
        candidates = [entry.candidate for entry in record[name]]
        if not slots[name]:
            row[name] = column_scorer.get_value(candidates[0])
        elif candidates[0].attribute:
            row[name] = list(map(column_scorer.get_value, candidates))
        else:
            other_values = [cell[0].candidate.text for other, cell in record.items() if other != name]
            row[name] = complete_list(candidates, scorer_by_name[name], other_values, column_scorer.finder)
    return row


def _starts_with_title(rows: Sequence[Row], scorers: Sequence[CandidateScorer]) -> bool:
    """A text has no markup for its title or header line. That line lacks a slot which every record had and has."""
    required_slots = [scorer.name for scorer in scorers if scorer.fill_rate == 1]
    return len(rows) > 2 and any(
        name not in rows[0] and all(name in row for row in rows[1:]) for name in required_slots
    )


def _explain_missing_records(page: Page, profile: Profile) -> str:
    if unavailable_reason := get_unavailable_reason(page):
        return unavailable_reason
    if has_no_results_message(page, profile):
        return "the page says that it has no records"
    return "nothing on the pages looks like the wrapper's records"


class _ProgramTrial(NamedTuple):
    """A program, its rows on the example pages, and the recall and F1 of their values against the labels."""

    selection: LearnerSelection
    rows: list[Row]
    recall: float
    f1: float

    @property
    def score(self) -> float:
        return self.f1 - _RULE_PENALTY * _count_extra_rules(self.selection.program)


def _evaluate_program(selection: LearnerSelection, examples: Sequence[Example]) -> _ProgramTrial:
    rows = [row for example in examples for row in selection.program.extract_rows(example.page)]
    actual, expected = _count_values(rows), _count_values(row for example in examples for row in example.records)
    correct_count = (actual & expected).total()
    return _ProgramTrial(
        selection, rows, correct_count / expected.total(), 2 * correct_count / (actual.total() + expected.total())
    )


def _count_values(rows: Iterable[Row]) -> Counter[tuple[str, str]]:
    return Counter((slot, strip_whitespace(value)) for row in rows for slot, value in get_slot_values(row))


def _count_extra_rules(program: Program) -> int:
    if not isinstance(program, DomProgram):
        return 0
    return sum(len(rules[1:]) for rules in (program.records, *(slot.rules for slot in program.slots)))


def _learn_from_labels(examples: Sequence[Example], old: Verifier, scorers: Sequence[CandidateScorer]) -> _ProgramTrial:
    """A learner overfits to label errors, so for a list a second program is learned from the most complete rows."""
    learner = "bfoil" if type(old.program) is DomProgram else "auto"
    example_sets = [tuple(examples)]
    if old.profile.is_list:
        example_sets.append(tuple(map(_select_complete_rows, examples)))
    trials, cause = list[_ProgramTrial](), "they agree too little with each other"
    for example_set in example_sets:
        try:
            trials.append(
                _evaluate_program(learn_program(Task(example_set, old.profile.plain_text), learner), examples)
            )
        except UsageError as error:
            cause = str(error)
    if len(trials) > 1 and _count_side_rows(trials[1], examples) > _count_side_rows(trials[0], examples):
        trials.pop()
    if len(trials) > 1 and _finds_unlabelled_rows(trials[1], trials[0], scorers):
        return trials[1]
    accurate_trials = [trial for trial in trials if trial.f1 >= _MIN_F1]
    if not accurate_trials:
        raise RepairError(f"cannot repair: no rules read the records that were found; {cause}")
    return max(accurate_trials, key=lambda trial: trial.score)


def _count_side_rows(trial: _ProgramTrial, examples: Sequence[Example]) -> int:
    if not isinstance(program := trial.selection.program, DomProgram):
        return 0
    return sum(is_peripheral(match.containers[0]) for example in examples for match in program.matches(example.page))


def _select_complete_rows(example: Example) -> Example:
    """Keep a sample of the rows with at least the median number of slots, and the first row with each other slot."""
    rows = example.records
    median_size = median_high(map(len, rows))
    indices = set(
        sample_evenly([index for index, row in enumerate(rows) if len(row) >= median_size], _MAX_COMPLETE_ROWS)
    )
    covered_slots = {slot for index in indices for slot in rows[index]}
    for index, row in enumerate(rows):
        if not covered_slots.issuperset(row):
            indices.add(index)
            covered_slots.update(row)
    return Example(example.page, [rows[index] for index in sorted(indices)], complete=False)


def _finds_unlabelled_rows(trial: _ProgramTrial, baseline: _ProgramTrial, scorers: Sequence[CandidateScorer]) -> bool:
    """Return whether `trial` adds rows to `baseline` whose fill rates and values match the profile."""
    baseline_rows = set(map(repr, baseline.rows))
    added_rows = [row for row in trial.rows if repr(row) not in baseline_rows]
    min_recall = max(_MIN_RELATIVE_RECALL * baseline.recall, _MIN_F1)
    if not added_rows or len(trial.rows) <= len(baseline.rows) or trial.recall < min_recall:
        return False
    slots = [scorer for scorer in scorers if scorer.is_required] or scorers
    mean_slot_count = fmean(sum(slot.name in row for slot in slots) for row in added_rows)
    if mean_slot_count / sum(slot.fill_rate for slot in slots) < _MIN_RELATIVE_FILL_RATE:
        return False
    return all(slot.accepts_values(collect_slot_values(added_rows, slot.name)) for slot in slots)


def _restore_old_rules(
    trial: _ProgramTrial, old_program: Program, working_slots: Collection[str], examples: Sequence[Example]
) -> Program:
    """Keep the rules of `working_slots`, which were learned from a user's labels, unless that lowers the F1."""
    program = trial.selection.program
    if not (working_slots and isinstance(program, DomProgram) and isinstance(old_program, DomProgram)):
        return program
    old_slots = {slot.name: slot for slot in old_program.slots if slot.name in working_slots}
    merged = replace(program, slots=tuple(old_slots.get(slot.name, slot) for slot in program.slots))
    return merged if _evaluate_program(trial.selection._replace(program=merged), examples).f1 >= trial.f1 else program


def _validate_repair(new: Verifier, old: Verifier, old_slots: Sequence[CandidateScorer], pages: Sequence[Page]) -> None:
    """Raise `RepairError` if a required slot is missing, two slots are ambiguous, or most `pages` fail the check."""
    new_slots = {slot.name: slot for slot in new.slots}
    for slot in old_slots:
        if slot.is_required and not (slot.name in new_slots and _is_same_slot(new_slots[slot.name], slot)):
            example = quote_truncated(slot.values[0])
            raise RepairError(f"cannot repair slot {slot.name!r}: nothing on the pages is like {example}")
    common_slots = [slot for slot in old_slots if slot.name in new_slots]
    old_order = [slot.name for slot in common_slots]
    is_reordered = old_order != [name for name in new_slots if name in old_order]
    for slot, other in combinations(common_slots, 2):
        names = slot.name, other.name
        subject = f"cannot repair slots {slot.name!r} and {other.name!r}"
        if _have_equal_values(new.profile.samples, *names) and not _have_equal_values(old.profile.samples, *names):
            raise RepairError(f"{subject}: the pages show just one value for both")
        if is_reordered and _are_ambiguous(slot, other, new_slots):
            raise RepairError(
                f"{subject}: their values are alike, the fields have a new order, and no label tells which is which"
            )
    failures = [verdict for verdict in map(new.check_page, pages) if not verdict.ok]
    if 2 * len(failures) > len(pages):
        raise RepairError(f"cannot repair: the best rules that were found fail the check; {failures[0].reasons[0]}")


def _is_same_slot(new: CandidateScorer, old: CandidateScorer) -> bool:
    """A much longer list with hardly any known value is other content, such as a menu."""
    is_much_longer = new.values_per_row > max(_MAX_LIST_GROWTH * old.values_per_row, _MIN_MENU_LENGTH)
    if is_much_longer and fmean(map(old.score_known_content, new.values)) < _MIN_KNOWN_CONTENT_SCORE:
        return False
    return old.accepts_values(new.values)


def _have_equal_values(rows: Sequence[Row], slot: str, other_slot: str) -> bool:
    rows = [row for row in rows if slot in row and other_slot in row]
    return len(rows) > 4 and all(row[slot] == row[other_slot] for row in rows)


def _are_ambiguous(slot: CandidateScorer, other: CandidateScorer, new_slots: Mapping[str, CandidateScorer]) -> bool:
    """After reordering, adjacent values do not identify a slot. Only a naming feature in both profiles does."""
    if not slot.has_same_domain(other):
        return False
    for first, second in ((slot, other), (other, slot)):
        old_features = _get_naming_features(first) - _get_naming_features(second)
        if old_features & (new_slots[first.name].typical_features - new_slots[second.name].typical_features):
            return False
    return True


def _get_naming_features(slot: CandidateScorer) -> set[str]:
    return set(filter(_NAMING_FEATURE.match, slot.typical_features | slot.name_features))
