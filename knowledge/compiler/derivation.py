"""Derives the patterns of a record kind from its rules (Kushmerick and Thomas 2003, section 3.3.2).

Each `pattern(Name, Order)` fact is split at its anchor into a left side that is matched backwards and a right side that
is matched forwards, so matching starts where a record is likely and fails early elsewhere.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from .patterns import KnowledgeBase, SerializedRegex, SlotPattern
from .rule_files import RuleSet
from .solver import solve_rules
from .terms import Facts, Term, Value
from .token_classes import NEVER_MATCHES, TokenClasses, make_sequence

_SLOT_PREDICATES = (("label", 2), ("nearby", 2), ("required", 1))
_PATTERN_PREDICATES = (("holds", 3), ("separator", 2), ("separator", 3), ("anchor", 2), ("rank", 2), ("tag", 3))
KNOWN_PREDICATES = {
    *[("kind", 1), ("slot", 1), ("pattern", 2), ("barrier", 1), ("entry", 3), ("export", 1)],
    *[("starts_with", 2), ("ends_with", 2), ("cues_start_with", 1), ("generalised", 1)],
    *[("class", 1), ("form", 2), ("shape", 2), ("word", 2), ("word", 3), ("words", 2), ("word_list", 2)],
    *_PATTERN_PREDICATES,
    *_SLOT_PREDICATES,
}
_QUANTIFIERS = ("optional", "repeat", "fewest")


def derive_knowledge_base(rules: RuleSet) -> KnowledgeBase:
    """Compile `rules`. Raise RuleError if they are invalid."""
    facts = solve_rules(rules)
    _reject_unknown_predicates(rules, facts)
    _reject_undefined_references(rules, facts)
    return _PatternCompiler(rules, facts).build_knowledge_base()


def _reject_unknown_predicates(rules: RuleSet, facts: Facts) -> None:
    """Raise RuleError for a predicate that neither the compiler nor a rule body uses, since it is a misspelling."""
    rule_bodies = " ".join(re.findall(r":-[^.]*", "\n".join(file.text for file in rules.files)))
    known_names = {name for name, _ in KNOWN_PREDICATES}
    for name, arity in sorted(facts.keys() - KNOWN_PREDICATES):
        if name in known_names or not re.search(rf"\b{name}\b", rule_bodies):
            cause = f"nothing reads {name} with {arity} arguments; check its spelling and its brackets"
            raise rules.make_error(cause, str(Term(name, facts[name, arity][0])), name)


def _reject_undefined_references(rules: RuleSet, facts: Facts) -> None:
    pattern_names = {name for name, _ in facts["pattern", 2]}
    if not pattern_names or not facts["slot", 1]:
        cause = "a kind needs at least one slot(NAME) and one pattern(NAME, ORDER)"
        raise rules.make_error(cause, f"kind({rules.kind}")
    for predicate, arity in _PATTERN_PREDICATES:
        for name, *_ in facts[predicate, arity]:
            if name not in pattern_names:
                raise rules.make_error(f"there is no pattern {name}", f"{predicate}({name}")
    for predicate, arity in _SLOT_PREDICATES:
        for slot, *_ in facts[predicate, arity]:
            if (slot,) not in facts["slot", 1]:
                raise rules.make_error(f"there is no slot {slot}", f"{predicate}({slot}")


class _PatternCompiler:
    def __init__(self, rules: RuleSet, facts: Facts) -> None:
        self._rules, self._facts = rules, facts
        self._classes = TokenClasses(rules, facts)
        self._slots = _sort_by_declaration_order(rules, [slot for (slot,) in facts["slot", 1]])
        self._index_by_source: dict[str, int] = {}
        self._last_arguments: dict[tuple[Value, ...], list[Value]] = defaultdict(list)
        for (predicate, arity), argument_tuples in facts.items():
            if arity:
                for *leading_arguments, last_argument in argument_tuples:
                    self._last_arguments[predicate, *leading_arguments].append(last_argument)

    def build_knowledge_base(self) -> KnowledgeBase:
        patterns = [self._compile_pattern(name, order) for name, order in self._facts["pattern", 2]]
        patterns.sort(key=lambda pattern: pattern.rank)
        classes = {str(name): self._register_expression(name) for (name,) in self._facts["export", 1]}
        tables = self._classes.word_values
        for table, key, value in self._facts["entry", 3]:
            tables[str(table)][str(key)] = str(value)
        barrier = _make_alternation(self._query_facts("barrier"))
        return KnowledgeBase(
            kind=self._rules.kind,
            slots=tuple(map(str, self._slots)),
            patterns=tuple(patterns),
            expressions=tuple(map(SerializedRegex.from_source, self._index_by_source)),
            scanner=self._build_scanner(patterns),
            barrier=SerializedRegex.from_source(self._classes.build_regex(barrier)),
            classes=classes,
            tables=dict(tables),
        )

    def _query_facts(self, predicate: str, *arguments: Value) -> list[Value]:
        """Return every X for which `predicate(*arguments, X)` holds."""
        return self._last_arguments[predicate, *arguments]

    def _compile_pattern(self, name: Value, order: Value) -> SlotPattern:
        parts = order.arguments if isinstance(order, Term) and not order.name and order.arguments else (order,)
        anchor_index = self._find_anchor_index(name, parts)
        left = [self._build_separated_part(name, part, backwards=True) for part in parts[:anchor_index]]
        right = [self._build_separated_part(name, part, backwards=False) for part in parts[anchor_index + 1 :]]
        anchor = self._build_content(name, parts[anchor_index])
        trigger, backwards = self._build_trigger(name, parts[anchor_index])
        return SlotPattern(
            name=str(name),
            order=", ".join(map(str, parts)),
            rank=min((rank for rank in self._query_facts("rank", name) if isinstance(rank, int)), default=1),
            tags={str(key): str(value) for pattern, key, value in self._facts["tag", 3] if pattern == name},
            trigger=None if (name,) in self._facts["generalised", 1] else self._register_expression(trigger),
            anchor=self._register_expression(anchor, backwards),
            backwards=backwards,
            left=self._compile_side(left[::-1], backwards=True),
            right=self._compile_side(right, backwards=False),
        )

    def _compile_side(self, parts: Sequence[Value], backwards: bool) -> tuple[int, ...]:
        """Compile `parts`, which are ordered from the anchor outwards, to expression indexes.

        Trailing optional parts cannot affect how the others match, so each gets an expression that patterns share.
        """
        required_count = max((index + 1 for index, part in enumerate(parts) if not _is_optional(part)), default=0)
        inner_parts, forms = parts[:required_count], list(parts[required_count:])
        if inner_parts:
            forms.insert(0, make_sequence(inner_parts[::-1] if backwards else inner_parts))
        return tuple(self._register_expression(form, backwards) for form in forms)

    def _find_anchor_index(self, name: Value, parts: Sequence[Value]) -> int:
        """Return the index of the part in the pattern's `anchor` fact, or of the first part without a quantifier."""
        required_parts = [part for part in parts if not _is_quantified(part)]
        candidates = self._query_facts("anchor", name) or required_parts
        if not candidates or candidates[0] not in required_parts:
            cause = f"the anchor of the pattern {name} must be a part of its order that is not optional"
            raise self._rules.make_error(cause, f"anchor({name}", f"pattern({name}")
        return parts.index(candidates[0])

    def _build_separated_part(self, name: Value, part: Value, backwards: bool) -> Value:
        """Join `part` with the separator on the side of the anchor, so an optional part includes its separator."""
        if isinstance(part, Term) and _is_quantified(part):
            operand, *bounds = part.arguments
            return Term(part.name, (self._build_separated_part(name, operand, backwards), *bounds))
        if isinstance(part, Term) and part.name == "either":
            return Term("either", tuple(self._build_separated_part(name, each, backwards) for each in part.arguments))
        separators = self._query_facts("separator", name, part) or self._query_facts("separator", name) or [Term("gap")]
        content, separator = self._build_content(name, part), _make_alternation(separators)
        return make_sequence([content, separator] if backwards else [separator, content])

    def _build_content(self, name: Value, part: Value) -> Value:
        content = _make_alternation(self._query_facts("holds", name, part) or [part])
        return Term("slot", (part, content)) if part in self._slots else content

    def _build_trigger(self, name: Value, anchor: Value) -> tuple[Value, bool]:
        """Return the form that is scanned for instead of `anchor`, and whether it matches the anchor's end."""
        contents = self._query_facts("holds", name, anchor) or [anchor]
        if len(contents) == 1 and (suffixes := self._query_facts("ends_with", contents[0])):
            return _make_alternation(suffixes), True
        prefixes = [prefix for content in contents for prefix in self._query_facts("starts_with", content) or [content]]
        return _make_alternation(prefixes), False

    def _register_expression(self, form: Value, backwards: bool = False) -> int:
        """Return the index of the regular expression for `form`. Equal expressions share an index."""
        source = ("(?r)" if backwards else "") + self._classes.build_regex(form, backwards)
        return self._index_by_source.setdefault(source, len(self._index_by_source))

    def _build_scanner(self, patterns: Sequence[SlotPattern]) -> SerializedRegex:
        """Combine all triggers into one expression. `cues_start_with` facts restrict its first character."""
        trigger_indexes = {pattern.trigger for pattern in patterns}
        sources = [source for source, index in self._index_by_source.items() if index in trigger_indexes]
        triggers = "|".join(sources) or NEVER_MATCHES
        if first_characters := self._query_facts("cues_start_with"):
            first_character = self._classes.build_regex(_make_alternation(first_characters))
            return SerializedRegex.from_source(f"{first_character}(?<=(?={triggers}).)")
        return SerializedRegex.from_source(f"(?={triggers})")


def _sort_by_declaration_order(rules: RuleSet, slots: list[Value]) -> list[Value]:
    """Sort `slots` as the rule files declare them: facts are unordered, but slots become output columns."""
    declarations = re.findall(r"\bslot\(([\w\s;]+)\)", "\n".join(file.text for file in rules.files))
    names = [*re.findall(r"\w+", " ".join(declarations)), *map(str, slots)]
    return sorted(slots, key=lambda slot: names.index(str(slot)))


def _is_quantified(part: Value) -> bool:
    return isinstance(part, Term) and part.name in _QUANTIFIERS and bool(part.arguments)


def _is_optional(part: Value) -> bool:
    match part:
        case ("optional", _) | ("repeat", (_, 0, _)):
            return True
    return False


def _make_alternation(alternatives: Sequence[Value]) -> Value:
    if not alternatives:
        return Term("shape", (NEVER_MATCHES,))
    return alternatives[0] if len(alternatives) == 1 else Term("either", tuple(alternatives))
