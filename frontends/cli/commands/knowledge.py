"""`mia knowledge`: lists the derived patterns, or explains how they match a string."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ....config.errors import UsageError

if TYPE_CHECKING:
    from ....knowledge.compiler.patterns import KnowledgeBase

app = typer.Typer(add_completion=False)


@app.command()
def knowledge(
    text: Annotated[list[str] | None, typer.Argument(help="Explain why this is or is not an address.")] = None,
    kind: Annotated[str, typer.Option(metavar="NAME|FILE", help="Another kind of record, or a rule file.")] = "address",
    country: Annotated[str | None, typer.Option(metavar="NAME|CODE", help="List only this country's patterns.")] = None,
) -> None:
    """List the patterns that the rules derive, or explain a string.

    Try: mia knowledge "Löhrstraße 5, 56068 Koblenz"
    """
    from ....extraction.addresses.explain import explain_address
    from ....extraction.kinds.registry import resolve_kind
    from ....extraction.patterns.explain import explain_matches

    kind_spec = resolve_kind(kind, allow_address_rules=True)
    knowledge_base = kind_spec.load_knowledge()
    explain_text = explain_matches if kind_spec.has_slots else explain_address
    lines = explain_text(" ".join(text), knowledge_base) if text else _format_patterns(knowledge_base, country)
    print("\n".join(lines))


def _format_patterns(knowledge_base: KnowledgeBase, country: str | None) -> Iterator[str]:
    from ....extraction.addresses.finder import get_country_code

    code = country and (get_country_code(country) or country).lower()
    patterns = [pattern for pattern in knowledge_base.patterns if not code or pattern.tags.get("country") == code]
    if not patterns:
        raise UsageError(f"no pattern is for the country {country!r}; its addresses are read by --country general")
    return (f"{pattern.name}\n    {pattern.order}" for pattern in patterns)
