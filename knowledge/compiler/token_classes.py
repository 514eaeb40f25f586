"""Translates the token classes that the rules define to regular expressions."""

from collections import defaultdict
from collections.abc import Sequence

import regex

from .patterns import make_word_key
from .rule_files import RuleError, RuleSet
from .terms import Facts, Term, Value, format_value
from .word_lists import build_word_regex, parse_word_list

MAX_REPEATS = 100
MAX_CLASS_CHARACTERS = 500_000
NEVER_MATCHES = "(?!)"

_WORD_BOUNDARY = r"(?!(?<=\p{L})\p{L})"
_LOOKAROUNDS = {"before": "(?=", "not_before": "(?!", "after": "(?<=", "not_after": "(?<!"}


class TokenClasses:
    """The token classes of a rule set. A class is the union of its forms, shapes and words."""

    def __init__(self, rules: RuleSet, facts: Facts) -> None:
        self._rules = rules
        self._forms: dict[Value, list[Value]] = defaultdict(list)
        self._words: dict[Value, set[str]] = defaultdict(set)
        self._regex_cache: dict[tuple[Value, bool, bool], str] = {}
        self._classes_in_progress: list[Value] = []
        self.word_values: dict[str, dict[str, str]] = defaultdict(dict)
        self._read_forms(facts)
        self._read_words(facts)

    def __contains__(self, name: Value) -> bool:
        return name in self._forms or name in self._words

    def build_regex(self, form: Value, backwards: bool = False, whole_words: bool = True) -> str:
        """Return the regular expression for `form`. With `backwards`, it is optimised for reverse matching."""
        if not isinstance(form, Term):
            return regex.escape(str(form), literal_spaces=True)
        key = (form, backwards, whole_words)
        if key not in self._regex_cache:
            source = self._build_class_regex(*key) if form in self else self._build_operator_regex(*key)
            if len(source) > MAX_CLASS_CHARACTERS:
                cause = f"{form} expands to more than the limit of {MAX_CLASS_CHARACTERS:,} characters"
                raise self._make_error(cause, form)
            self._regex_cache[key] = source
        return self._regex_cache[key]

    def _read_forms(self, facts: Facts) -> None:
        for (name,) in facts["class", 1]:
            self._forms[name] = []
        for name, form in sorted(facts["form", 2], key=lambda fact: -len(str(fact[1]))):
            self._forms[name].append(form)
        for name, shape in facts["shape", 2]:
            self._forms[name].append(Term("shape", (shape,)))

    def _read_words(self, facts: Facts) -> None:
        file_lists = [(name, self._rules.word_lists.get(str(file), "")) for name, file in facts["word_list", 2]]
        for name, text in [*file_lists, *facts["words", 2]]:
            for word, value in parse_word_list(str(text)):
                self._add_word(name, word, value)
        for name, word_term, value_term in facts["word", 3]:
            self._add_word(name, str(word_term), str(value_term))
        for name, word_term in facts["word", 2]:
            self._add_word(name, str(word_term), None)

    def _add_word(self, class_name: Value, word: str, value: str | None) -> None:
        self._words[class_name].add(word)
        if value:
            self.word_values[str(class_name)][make_word_key(word)] = value

    def _build_class_regex(self, name: Term, backwards: bool, whole_words: bool) -> str:
        if name in self._classes_in_progress:
            raise self._rules.make_error(f"the token class {name} is defined recursively", f"form({name}", name.name)
        self._classes_in_progress.append(name)
        forms, words = self._flatten_class(name, set())
        alternatives = [self.build_regex(form, backwards, whole_words) for form in forms]
        self._classes_in_progress.pop()
        if words:
            boundary = _WORD_BOUNDARY if whole_words else ""
            alternatives.append(f"{boundary}(?:{build_word_regex(words, backwards)}){boundary}")
        return f"(?:{'|'.join(alternatives)})" if alternatives else NEVER_MATCHES

    def _flatten_class(self, name: Value, visited: set[Value]) -> tuple[list[Value], set[str]]:
        """Return the forms and words of the class `name` and its subclasses, so that all words share one trie."""
        forms, words = [], set(self._words.get(name, ()))
        visited.add(name)
        for form in self._forms.get(name, ()):
            if form not in self:
                forms.append(form)
            elif form not in visited:
                subclass_forms, subclass_words = self._flatten_class(form, visited)
                forms += subclass_forms
                words |= subclass_words
        return forms, words

    def _build_operator_regex(self, form: Term, backwards: bool, whole_words: bool) -> str:
        def join_parts(*parts: Value, separator: str = "") -> str:
            return separator.join(self.build_regex(part, backwards, whole_words) for part in parts)

        match form:
            case ("", parts):
                return join_parts(*parts)
            case ("either", parts) if parts:
                return f"(?:{join_parts(*parts, separator='|')})"
            case ("optional", parts) if parts:
                return f"(?:{join_parts(*parts)})?"
            case ("repeat" | "fewest", (part, int(low), int(high))) if 0 <= low <= high <= MAX_REPEATS:
                lazy_suffix = "?" if form.name == "fewest" else ""
                return f"(?:{join_parts(part)}){{{low},{high}}}{lazy_suffix}"
            case ("slot", (Term(name, ()), part)):
                return f"(?P<{name}>{join_parts(part)})"
            case ("piece", (part,)):
                return self.build_regex(part, backwards, whole_words=False)
            case ("shape", (str(shape),)):
                return self._build_shape_regex(shape)
            case (operator, parts) if operator in _LOOKAROUNDS and parts:
                is_lookbehind = operator.endswith("after")
                return f"{_LOOKAROUNDS[operator]}{self.build_regex(make_sequence(parts), is_lookbehind, whole_words)})"
        raise self._make_undefined_error(form)

    def _build_shape_regex(self, shape: str) -> str:
        try:
            regex.compile(shape)
        except regex.error as error:
            literal = format_value(shape)
            raise self._rules.make_error(f"{literal} is not a valid regular expression: {error}", literal) from error
        return f"(?:{shape})"

    def _make_undefined_error(self, form: Term) -> RuleError:
        if form.name in ("repeat", "fewest"):
            return self._make_error(f"write {form.name}(FORM, MIN, MAX), with at most {MAX_REPEATS} repeats", form)
        return self._make_error(f"no rule says what {form} is; define it with form, shape, words or word_list", form)

    def _make_error(self, cause: str, term: Term) -> RuleError:
        return self._rules.make_error(cause, str(term), *map(format_value, term.arguments), term.name)


def make_sequence(parts: Sequence[Value]) -> Term:
    return Term("", tuple(parts))
