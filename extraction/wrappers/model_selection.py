"""Selects a learner by cross-validation, cheapest first, within a time budget.

The cost of a trial is estimated from the size of the examples and never measured, so the same examples give the same
wrapper on any machine and under any load.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...config.errors import UsageError
from .cross_validation import FOLD_COUNT, Fold, Trial, can_split_by_document, cross_validate, split_folds
from .example import Program, Task
from .registry import COMBINED
from .text.training_set import TrainingSet, truncate_example

MAX_TRIAL_SECONDS = 40.0
"""The budget for all trials together."""
ESTIMATED_SECONDS = {
    "bfoil": 0.0,
    "lines": 0.9,
    **dict.fromkeys(("lr", "hlrt", "oclr", "hoclrt", "nlr", "nhlrt"), 0.1),
    "softmealy": 3.5,
    "whisk": 4.0,
    "stalker": 4.0,
    "hmm": 5.5,
    "lp2": 6.0,
    "bwi": 8.0,
    "rapier": 8.0,
    "srv": 11.0,
    "crf": 8.0,
}
"""CPU time to fit a training set of size 1, in the order of the trials. "crf" is tried whatever the budget."""

_MAX_TRIAL_SIZE = 1.5
_MAX_VALIDATION_SECONDS = 1.0  # for a learner that the user named
_REGULAR_DOCUMENT_F1 = 0.98
_MIN_F1_MARGIN = 0.02  # by which a later learner must beat an earlier one
_MIN_ERROR_MARGIN = 4  # by which a learner must beat the best one to take over a single slot
_UNRELIABLE_F1 = 0.7
_MIN_F1 = 0.4
_MIN_RECORDS_TO_REJECT = 6  # with fewer records, an F1 below `_MIN_F1` is not significant


class LearnerSelection(NamedTuple):
    learner: str
    program: Program
    """Fitted to all examples."""
    reason: str


def select_learner(task: Task) -> LearnerSelection:
    """Cross-validate the learners on `task.examples` and refit the best. Raise UsageError if none fits."""
    task = replace(task, examples=tuple(map(truncate_example, task.examples)))
    full_fold = Fold(task, task.examples)
    size = _compute_size(full_fold.training_set)
    folds = _create_folds_within_budget(task, size)
    trials: list[Trial] = []
    for learner in _iter_candidate_learners(task, min(size, _MAX_TRIAL_SIZE) * len(folds) * (1 - 1 / FOLD_COUNT)):
        with suppress(UsageError):  # the learner cannot express the examples
            trials.append(cross_validate(learner, folds or [full_fold]))
            if trials[-1].f1 == 1:
                full_fold.fit_program(learner)
                break
    while trials:
        best_trial = _select_best_trial(trials, full_fold.training_set, by_record=not can_split_by_document(task))
        message_prefix = f"no learner finds a rule in these examples: the best, {best_trial.learner},"
        _check_min_f1(full_fold.training_set, best_trial, message_prefix)
        with suppress(UsageError):  # the learner expressed each fold, but not all examples together
            return _refit_best(full_fold, best_trial, trials, is_validated=bool(folds))
        trials.remove(best_trial)
    raise UsageError("no learner can express these examples; check the values, or give more examples")


def validate_learner(task: Task, learner: str) -> LearnerSelection:
    """Fit the named `learner`, and cross-validate it if that is cheap. Raise UsageError if it does not generalise."""
    full_fold = Fold(task, task.examples)
    program = full_fold.fit_program(learner)
    folds = []
    if ESTIMATED_SECONDS[learner] * _compute_size(full_fold.training_set) * (FOLD_COUNT - 1) <= _MAX_VALIDATION_SECONDS:
        folds = [fold for fold in split_folds(task) if fold.can_express(learner)]
    if not folds:
        return LearnerSelection(learner, program, "")
    trial = cross_validate(learner, folds)
    _check_min_f1(full_fold.training_set, trial, f"{learner} cannot express these examples: it")
    return LearnerSelection(learner, program, "; ".join(["it was asked for", *_iter_reasons(trial, [], {})]))


def _compute_size(training_set: TrainingSet) -> float:
    """Return the size in the unit of `ESTIMATED_SECONDS`: 1 is 60,000 tokens with 1,200 values in four slots."""
    token_count, value_count = len(training_set.index.tokens), sum(map(len, training_set.records))
    return token_count * len(training_set.labelled_slots) / 480_000 + value_count / 2_400


def _create_folds_within_budget(task: Task, size: float) -> list[Fold]:
    """Split `task` into folds. A large task gets a single fold, from a sample of its examples if necessary."""
    sample = task.examples[:: int(size / _MAX_TRIAL_SIZE) + 1]
    if sum(bool(example.records) for example in sample) >= FOLD_COUNT:
        task = replace(task, examples=sample)
    folds = list(split_folds(task))
    return folds if size * sum(ESTIMATED_SECONDS.values()) * (FOLD_COUNT - 1) <= MAX_TRIAL_SECONDS else folds[:1]


def _iter_candidate_learners(task: Task, size: float) -> Iterator[str]:
    remaining_seconds = MAX_TRIAL_SECONDS - ESTIMATED_SECONDS["crf"] * size
    for learner, seconds in ESTIMATED_SECONDS.items():
        remaining_seconds -= seconds * size
        if learner == "crf" or (remaining_seconds >= 0 and not (learner == "bfoil" and task.plain_text)):
            yield learner


def _select_best_trial(trials: Sequence[Trial], training_set: TrainingSet, by_record: bool) -> Trial:
    """Return the first trial whose F1 is close to the highest.

    A difference of about one record is noise. Within it, "lines" is preferred when the folds split one document
    (`by_record`), and "crf" when the documents are so irregular that all learners make errors.
    """
    max_f1 = max(trial.f1 for trial in trials)
    if by_record or max_f1 < _REGULAR_DOCUMENT_F1:
        preferred_learner, noise_records = ("lines", 1.2) if by_record else ("crf", 0.6)
        noise = max(_MIN_F1_MARGIN, noise_records / len(training_set.records))
        for trial in trials:
            if trial.learner == preferred_learner and trial.f1 >= max_f1 - noise:
                return trial
    return next(trial for trial in trials if trial.f1 >= max_f1 - min(_MIN_F1_MARGIN, 1 - max_f1))


def _check_min_f1(training_set: TrainingSet, trial: Trial, message_prefix: str) -> None:
    if trial.f1 < _MIN_F1 and len(training_set.records) >= _MIN_RECORDS_TO_REJECT:
        raise UsageError(
            f"{message_prefix} has an F1 of {trial.f1:.2f} on held-out ones; check the values, or give more examples"
        )


def _refit_best(full_fold: Fold, best_trial: Trial, trials: Sequence[Trial], is_validated: bool) -> LearnerSelection:
    training_set = full_fold.training_set
    better_trials = _find_better_trials_by_slot(training_set, best_trial, trials)
    if is_validated:
        reason = "; ".join(_iter_reasons(best_trial, trials, better_trials))
    else:
        reason = f"{best_trial.learner} fits the examples, which are too few to test it on any that it has not seen"
    if not better_trials:
        return LearnerSelection(best_trial.learner, full_fold.fit_program(best_trial.learner), reason)
    from .text.learners.combined import fit_combined_program  # imports NumPy

    learner_by_slot = {slot: better_trials.get(slot, best_trial).learner for slot in training_set.labelled_slots}
    return LearnerSelection(COMBINED, fit_combined_program(training_set, learner_by_slot), reason)


def _iter_reasons(best_trial: Trial, trials: Sequence[Trial], better_trials: dict[str, Trial]) -> Iterator[str]:
    summary = f"on held-out examples {best_trial.learner} has an F1 of {best_trial.f1:.2f}"
    if other_trials := sorted((trial for trial in trials if trial is not best_trial), key=lambda trial: -trial.f1):
        summary += f" ({', '.join(f'{trial.learner} {trial.f1:.2f}' for trial in other_trials)})"
    yield summary
    for slot, score in best_trial.slots.items():
        if better_trial := better_trials.get(slot):
            yield f"{better_trial.learner} reads {slot!r} better, {better_trial.slots[slot].f1:.2f} to {score.f1:.2f}"
        elif score.f1 < _UNRELIABLE_F1:
            yield f"{slot!r} is unreliable at {score.f1:.2f} and needs more examples"


def _find_better_trials_by_slot(
    training_set: TrainingSet, best_trial: Trial, trials: Sequence[Trial]
) -> dict[str, Trial]:
    """Map each slot on which another single-slot learner makes clearly fewer errors than `best_trial` to its trial."""
    if best_trial.f1 == 1:
        return {}
    from .text.learners.combined import SINGLE_SLOT_LEARNERS  # imports NumPy

    candidates = [trial for trial in trials if trial.learner in SINGLE_SLOT_LEARNERS]
    if best_trial not in candidates:
        return {}
    better_trials = {}
    for slot in training_set.labelled_slots:
        error_counts = [trial.count_errors(slot) for trial in candidates]
        best_error_count = best_trial.count_errors(slot)
        if best_error_count - min(error_counts) >= max(_MIN_ERROR_MARGIN, best_error_count / 3):
            better_trials[slot] = candidates[error_counts.index(min(error_counts))]
    return better_trials
