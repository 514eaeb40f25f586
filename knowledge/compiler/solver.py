"""Grounds and solves a rule set with clingo."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import clingo
from clingo import ast

from .postal import PostalFormats
from .rule_files import RuleError, RuleFile, RuleSet
from .terms import Facts, Term, Value

MAX_DERIVED_FACTS = 50_000

_MESSAGE = re.compile(r"<string>:(\d+):[\d:-]+ (?:error|info): (.*)", re.DOTALL)
_SINGLE_BACKSLASH = re.compile(r'(?<!\\)\\(?![\\"n])')
_ALLOWED_STATEMENTS = (ast.ASTType.Rule, ast.ASTType.Program, ast.ASTType.Comment, ast.ASTType.Defined)


def solve_rules(rules: RuleSet) -> Facts:
    """Return the model of `rules`; Horn clauses have exactly one. Raise RuleError if clingo reports a problem."""
    messages: list[str] = []
    control = clingo.Control(logger=lambda _, message: messages.append(message))
    control.register_observer(_FactLimitObserver(rules))
    try:
        _add_rules(control, rules, messages)
        control.ground([("base", [])], context=PostalFormats())
    except RuntimeError as error:
        messages.append(str(error))
    if messages:
        raise _make_solver_error(rules, messages[0])
    with control.solve(yield_=True) as models:
        for model in models:
            return _convert_atoms(model.symbols(atoms=True))
    raise rules.make_error("the rules contradict each other", ":-")


class _FactLimitObserver(clingo.Observer):
    """Aborts grounding after `MAX_DERIVED_FACTS`, so that an unbounded recursion terminates."""

    def __init__(self, rules: RuleSet) -> None:
        self._rules, self._fact_count = rules, 0

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._fact_count += 1
        if self._fact_count > MAX_DERIVED_FACTS:
            raise self._rules.make_error(f"the rules derive more than the limit of {MAX_DERIVED_FACTS:,} facts", ":-")


def _add_rules(control: clingo.Control, rules: RuleSet, messages: list[str]) -> None:
    """Parse each file at its own line offset, so that a line number in clingo's `messages` identifies the file."""
    with ast.ProgramBuilder(control) as builder:
        for file, line_offset in _iter_line_offsets(rules):
            _reject_invalid_tokens(file)
            statements: list[ast.AST] = []
            source = "\n" * line_offset + file.text
            ast.parse_string(source, statements.append, logger=lambda _, message: messages.append(message))
            for statement in statements:
                if statement.ast_type not in _ALLOWED_STATEMENTS:
                    line_number = statement.location.begin.line - line_offset
                    raise RuleError(f"{file.path}:{line_number}: only facts and rules are allowed in a rule file")
                builder.add(statement)


def _reject_invalid_tokens(file: RuleFile) -> None:
    """Reject `#include`, which would read other files, and lexical errors that clingo reports unclearly."""
    for token in re.finditer(r'%.*|"(?:[^"\\\n]|\\.)*"|#include|[^\x01-\x7f]', file.text):
        text, offset = token[0], token.start()
        if text[0] == '"' and _SINGLE_BACKSLASH.search(text.replace("\\\\", "")):
            raise RuleError(f'{file.format_location(offset)}: write each backslash in a string twice, as in "\\\\d"')
        if text[0] not in '%"':
            raise RuleError(f'{file.format_location(offset)}: {text} is only allowed between straight quotes (")')


def _iter_line_offsets(rules: RuleSet) -> Iterator[tuple[RuleFile, int]]:
    line_offset = 0
    for file in rules.files:
        yield file, line_offset
        line_offset += file.text.count("\n") + 2


def _make_solver_error(rules: RuleSet, message: str) -> RuleError:
    match = _MESSAGE.match(message)
    if not match:
        return rules.make_error(" ".join(message.split()))
    program_line = int(match[1])
    cause = " ".join(re.sub(r"<string>:[\d:-]+ note:|\[#inc_base\];?", "", match[2]).split())
    file, line_offset = [(file, offset) for file, offset in _iter_line_offsets(rules) if offset < program_line][-1]
    line_number = min(program_line - line_offset, file.text.rstrip().count("\n") + 1)
    hint = "; does the rule before it end with a full stop?" if "unexpected <IDENTIFIER>" in cause else ""
    return RuleError(f"{file.path}:{line_number}: {cause}{hint}")


def _convert_atoms(atoms: Sequence[clingo.Symbol]) -> Facts:
    facts: Facts = defaultdict(list)
    for atom in sorted(atoms):
        arguments = tuple(map(_convert_symbol, atom.arguments))
        facts[atom.name, len(arguments)].append(arguments)
    return facts


def _convert_symbol(symbol: clingo.Symbol) -> Value:
    match symbol.type:
        case clingo.SymbolType.String:
            return symbol.string
        case clingo.SymbolType.Number:
            return symbol.number
        case clingo.SymbolType.Function:
            return Term(symbol.name, tuple(map(_convert_symbol, symbol.arguments)))
    return Term(str(symbol))
