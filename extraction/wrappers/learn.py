"""The public entry point that learns a `Wrapper` from examples."""

from collections.abc import Iterable, Mapping

from .example import Example, Task
from .maintenance.profile import build_profile
from .slot_types import infer_slot_type
from .wrapper import Wrapper


def learn(
    examples: Iterable[Example],
    learner: str = "auto",
    *,
    plain_text: bool = False,
    types: Mapping[str, str] | None = None,
    selectors: Mapping[str, str] | None = None,
) -> Wrapper:
    """Learn a wrapper from `examples`: pages of one site and their records.

    `learner` is "auto" or the name of a learner. `types` maps a slot to "number", "money" or "date", and `selectors`
    maps a slot to a CSS or XPath selector. Raise UsageError if the learner cannot express the examples.
    """
    from .dispatch import learn_program  # keeps the learners out of `import mia`

    if isinstance(examples, Example):
        examples = [examples]
    task = Task(tuple(examples), plain_text, types or {}, selectors or {})
    language = "" if plain_text or not types else task.examples[0].page.root.get("lang", "").lower()
    slot_types = {
        slot: infer_slot_type(slot, type_name, task.get_values(slot), language)
        for slot, type_name in task.types.items()
    }
    name, program, reason = learn_program(task, learner)
    return Wrapper(name, program, task.slots, reason, slot_types, build_profile(program, task.examples, plain_text))
