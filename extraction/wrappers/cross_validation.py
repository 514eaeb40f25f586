"""Cross-validation: splits the examples into training and held-out sets, and scores a learner on them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from ...config.errors import UsageError
from .evaluation import Score, evaluate_program
from .example import Example, Program, Task
from .registry import get_dom_learner, get_text_learner, is_text_learner
from .text.training_set import TrainingSet, build_training_set

FOLD_COUNT = 3
_MAX_DOM_PAGES = 12  # BFOIL's time is superlinear in the number of pages


@dataclass(frozen=True)
class Fold:
    """A training task and the examples that are held out from it. Fitted programs are cached by learner."""

    task: Task
    held_out: Sequence[Example]
    _programs: dict[str, Program] = field(default_factory=dict)

    @cached_property
    def training_set(self) -> TrainingSet:
        return build_training_set(self.task)

    def fit_program(self, learner: str) -> Program:
        if learner not in self._programs:
            if is_text_learner(learner):
                self._programs[learner] = get_text_learner(learner).fit(self.training_set)
            else:
                self._programs[learner] = get_dom_learner(learner).learn(self.task)
        return self._programs[learner]

    def can_express(self, learner: str) -> bool:
        try:
            self.fit_program(learner)
        except UsageError:
            return False
        return True

    def score_learner(self, learner: str) -> Mapping[str, Score]:
        """Fit `learner` and return the score of each slot on the held-out examples."""
        training_fold = self
        if learner == "bfoil" and len(self.task.examples) > _MAX_DOM_PAGES:
            training_fold = Fold(Task(self.task.examples[:_MAX_DOM_PAGES]), ())
        return evaluate_program(training_fold.fit_program(learner), self.task.slots, self.held_out).slots


@dataclass(frozen=True)
class Trial:
    """The held-out score of each slot for one learner, summed over the folds."""

    learner: str
    slots: Mapping[str, Score]

    @property
    def f1(self) -> float:
        return fmean(score.f1 for score in self.slots.values())

    def count_errors(self, slot: str) -> int:
        """Return the number of false negatives and false positives of `slot`."""
        score = self.slots.get(slot, Score())
        return score.found + score.expected - 2 * score.correct


def can_split_by_document(task: Task) -> bool:
    return sum(bool(example.records) for example in task.examples) >= 2


def split_folds(task: Task) -> Iterator[Fold]:
    """Split by document if possible, else by record. Yield nothing for fewer than `FOLD_COUNT` records."""
    examples = task.examples
    record_count = sum(len(example.records) for example in examples)
    for fold_index in range(FOLD_COUNT):
        if can_split_by_document(task):
            training = tuple(example for index, example in enumerate(examples) if index % FOLD_COUNT != fold_index)
            held_out = examples[fold_index::FOLD_COUNT]
            if held_out and any(example.records for example in training):
                yield Fold(Task(training, task.plain_text), held_out)
        elif record_count >= FOLD_COUNT:
            training = tuple(_hold_out_records(example, fold_index) for example in examples)
            yield Fold(Task(training, task.plain_text), examples)


def _hold_out_records(example: Example, fold_index: int) -> Example:
    """Return `example` without one contiguous part of its records. Fold 0 holds out the last part."""
    record_count, held_out_part = len(example.records), FOLD_COUNT - 1 - fold_index
    records = [
        record for index, record in enumerate(example.records) if index * FOLD_COUNT // record_count != held_out_part
    ]
    return Example(example.page, records, complete=example.complete and not record_count, rejected=example.rejected)


def cross_validate(learner: str, folds: Sequence[Fold]) -> Trial:
    """Score `learner` on `folds`. A fold that it cannot express has recall 0; raise UsageError if all are such."""
    total_scores: dict[str, Score] = defaultdict(Score)
    failure_count = 0
    for fold in folds:
        try:
            scores = fold.score_learner(learner)
        except UsageError:
            failure_count += 1
            if failure_count == len(folds):
                raise
            scores = {slot: Score(expected=len(fold.task.get_values(slot)) // 2 + 1) for slot in fold.task.slots}
        for slot, score in scores.items():
            total_scores[slot] += score
    return Trial(learner, total_scores)
