"""Formats rules as Horn clauses in Prolog notation."""

import json
from collections.abc import Iterator, Sequence

from .delimiters import Edge, TokenPattern
from .predicates import Literal
from .rules import ContainerSpec, DomRule, DomSlot
from .tdom import RECORD_TEXT


def format_record_clauses(rules: Sequence[DomRule], spec: ContainerSpec, min_filled_slots: int) -> list[str]:
    if not rules:
        return [_format_clause("record(R)", ["page(R)"])]
    if spec.separator:
        goals = [f"piece(N, {_format_tokens(spec.separator)}, R)"]
    elif spec.max_siblings:
        goals = [f"with_siblings(N, {spec.max_siblings}, R)"]
    else:
        goals = ["R = N"]
    if min_filled_slots > 1:
        goals.append(f"filled_slots(R) >= {min_filled_slots}")
    return [_format_clause("record(R)", [*_iter_body_goals(rule), *goals]) for rule in rules]


def format_scope_clause(scope: str) -> str:
    return _format_clause("preferred(R)", ["first_node(R, N)", _format_literal(Literal("within", scope))])


def format_slot_clauses(slot: DomSlot, node_goal: str = "node(R, N)") -> Iterator[str]:
    """Yield the clauses and comments of `slot`. `node_goal` is the goal that binds the node N."""
    head = f"slot(R, {_quote_text(slot.name)}, Value)"
    prolog_cut = [] if slot.is_list else ["!"]
    if slot.selector is not None:
        yield _format_clause(head, [f"selector(R, {_quote_text(slot.selector)}, Value)", *prolog_cut])
    elif not slot.rules:
        yield f"% No example has a value for {_quote_text(slot.name)}."
    if slot.spans_rows:
        yield f"% A cell with a rowspan gives {_quote_text(slot.name)} to each of its rows."
    for rule in slot.rules:
        node_goals = [] if rule.source == RECORD_TEXT else [node_goal, *_iter_body_goals(rule)]
        comments = "".join(f"% tried first at {path}\n" for path in rule.paths)
        yield comments + _format_clause(head, [*node_goals, *_iter_value_goals(rule), *prolog_cut])


def _quote_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _format_tokens(tokens: TokenPattern) -> str:
    return f"[{', '.join(map(_quote_text, tokens))}]"


def _format_clause(head: str, goals: list[str]) -> str:
    return f"{head} :-\n    " + ",\n    ".join(goals) + "."


def _iter_body_goals(rule: DomRule) -> Iterator[str]:
    for level in sorted({literal.level for literal in rule.body} - {0}):
        yield f"ancestor(N, {level}, N{level})"
    yield from map(_format_literal, rule.body)


def _format_literal(literal: Literal) -> str:
    goal = f"{literal.predicate}(N{literal.level or ''}, {_quote_text(literal.value)})"
    return f"\\+ {goal}" if literal.negated else goal


def _iter_value_goals(rule: DomRule) -> Iterator[str]:
    cut = rule.cut
    has_edges = bool(cut.left or cut.right)
    variable = "Text" if has_edges or cut.separator else "Value"
    if rule.source in (None, RECORD_TEXT):
        subject = "N" if rule.source is None else "R"
        if rule.skips:
            yield f"text_without({subject}, {_format_tokens(rule.skips)}, {variable})"
        else:
            yield f"text({subject}, {variable})"
    else:
        yield f"attribute_value(N, {_quote_text(rule.source)}, {variable})"
    if has_edges:
        left, right = (
            _format_edge(cut.left, "start", "from", "after"),
            _format_edge(cut.right, "end", "through", "before"),
        )
        variable = "Part" if cut.separator else "Value"
        yield f"between(Text, {left}, {right}, {variable})"
    if cut.separator:
        yield f"split({variable}, {_format_tokens(cut.separator)}, Value)"


def _format_edge(edge: Edge | None, boundary_atom: str, inside_functor: str, outside_functor: str) -> str:
    if edge is None:
        return boundary_atom
    term = f"{inside_functor if edge.inside else outside_functor}({_format_tokens(edge.tokens)}, {edge.count})"
    return f"({term} ; {boundary_atom})" if edge.optional else term
