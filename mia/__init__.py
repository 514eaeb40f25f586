"""Turn web pages into records: `extract` finds places on any page, `learn` makes a wrapper from examples."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mia.config.errors import MiaError

__all__ = ["Example", "MiaError", "Place", "Wrapper", "expand", "extract", "learn", "learn_unlabelled", "suggest"]

if TYPE_CHECKING:
    from mia.extraction.engine import extract
    from mia.extraction.records import Place
    from mia.extraction.wrappers.cotesting import suggest
    from mia.extraction.wrappers.dipre.expansion import expand
    from mia.extraction.wrappers.example import Example
    from mia.extraction.wrappers.learn import learn
    from mia.extraction.wrappers.roadrunner.learner import learn_unlabelled
    from mia.extraction.wrappers.wrapper import Wrapper
else:
    # Every command and child process imports this package, so each name is imported on first use.
    _MODULES_BY_NAME = {
        "Example": "wrappers.example",
        "Place": "records",
        "Wrapper": "wrappers.wrapper",
        "expand": "wrappers.dipre.expansion",
        "extract": "engine",
        "learn": "wrappers.learn",
        "learn_unlabelled": "wrappers.roadrunner.learner",
        "suggest": "wrappers.cotesting",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES_BY_NAME:
            raise AttributeError(f"module 'mia' has no attribute {name!r}")
        globals()[name] = resolve_name(f"mia.extraction.{_MODULES_BY_NAME[name]}:{name}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
