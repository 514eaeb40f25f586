"""A program whose slots are learned by different learners."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..program import FragmentProgram, build_program
from ..training_set import TrainingSet
from . import bwi, crf, hmm, lp2, rapier, srv, whisk

SingleSlotFinder = (
    bwi.BwiFinder
    | crf.CrfFinder
    | hmm.HmmFinder
    | lp2.Lp2Finder
    | rapier.RapierFinder
    | srv.SrvFinder
    | whisk.WhiskFinder
)

PROGRAM = FragmentProgram[SingleSlotFinder]
SINGLE_SLOT_LEARNERS: Mapping[str, Callable[[TrainingSet, Sequence[str]], Iterable[SingleSlotFinder]]] = {
    "bwi": bwi.fit_finders,
    "crf": crf.fit_finders,
    "hmm": hmm.fit_finders,
    "lp2": lp2.fit_finders,
    "rapier": rapier.fit_finders,
    "srv": srv.fit_finders,
    "whisk": whisk.fit_finders,
}
"""The learners that can learn each slot independently."""


def fit_combined_program(
    training_set: TrainingSet, learners_by_slot: Mapping[str, str]
) -> FragmentProgram[SingleSlotFinder]:
    finders: list[SingleSlotFinder] = []
    for learner in dict.fromkeys(learners_by_slot.values()):
        slots = [slot for slot, slot_learner in learners_by_slot.items() if slot_learner == learner]
        finders += SINGLE_SLOT_LEARNERS[learner](training_set, slots)
    return build_program(training_set, finders)
