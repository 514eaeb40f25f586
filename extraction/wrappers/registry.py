"""The learners by name. A learner's module is imported on first use, since some import NumPy or SciPy."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from ...config.errors import UsageError
from .example import Program, Task

if TYPE_CHECKING:
    from .text.training_set import TrainingSet

LEARNERS = {
    "t-wrapper": "dom.t_wrapper",
    "bfoil": "dom.bfoil",
    "headings": "joins.heading_learner",
    **{name: f"text.learners.wien:{name.upper()}" for name in ("lr", "hlrt", "oclr", "hoclrt", "nlr", "nhlrt")},
    **{
        name: f"text.learners.{name}"
        for name in ("softmealy", "stalker", "bwi", "whisk", "hmm", "srv", "rapier", "lp2", "crf", "lines")
    },
}
"""Name -> `module` or `module:attribute`, relative to this package."""
COMBINED = "combined"
"""The learner name of a wrapper whose slots come from different learners."""
_COMBINED_PATH = "text.learners.combined"


class Learner(Protocol):
    PROGRAM: type[Program]
    """The type of the programs that it learns."""


class DomLearner(Learner, Protocol):
    def learn(self, task: Task) -> Program: ...


class TextLearner(Learner, Protocol):
    def fit(self, training_set: TrainingSet) -> Program: ...


def is_text_learner(name: str) -> bool:
    return LEARNERS.get(name, "").startswith("text.")


def get_dom_learner(name: str) -> DomLearner:
    return cast(DomLearner, _get_learner(name))


def get_text_learner(name: str) -> TextLearner:
    return cast(TextLearner, _get_learner(name))


def get_program_type(name: str) -> type[Program]:
    """Return the type of the program in a wrapper file whose learner is `name`."""
    learner = _import_learner(_COMBINED_PATH) if name == COMBINED else _get_learner(name)
    return learner.PROGRAM


def _get_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise UsageError(f"there is no learner {name!r}; choose from auto, {', '.join(LEARNERS)}")
    return _import_learner(LEARNERS[name])


def _import_learner(path: str) -> Learner:
    module_name, _, attribute = path.partition(":")
    module = import_module(f".{module_name}", __package__)
    learner: Learner = getattr(module, attribute) if attribute else module
    return learner
