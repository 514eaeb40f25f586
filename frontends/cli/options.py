"""Options that several subcommands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..io.formats import COLLECT_FORMATS, PLAIN_FORMATS, STREAMED_FORMATS, TERMINAL_TABLE, format_choices

Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings in TOML, over the defaults.")]
Demo = Annotated[bool, typer.Option("--demo", help="Search a small invented web, served on this machine.")]
Sources = Annotated[
    list[str] | None,
    typer.Option(
        "--source",
        metavar="S",
        help="A site's URL, a folder of saved pages or a WARC file. May be repeated; nothing else is contacted.",
    ),
]
LabelFile = Annotated[
    Path,
    typer.Argument(metavar="LABELS", help="Pages and their records: JSON Lines, or CSV or xlsx with a page column."),
]
Partial = Annotated[bool, typer.Option("--partial", help="The labels give only some of each page's records.")]


def _create_format_option(names: tuple[str, ...], default_description: str) -> Any:
    help_text = f"{format_choices(names)}. Without it: {default_description}."
    return Annotated[Literal[names] | None, typer.Option("--format", metavar="F", help=help_text)]


if TYPE_CHECKING:
    Format = str | None
    PlainFormat = str | None
    CollectFormat = str | None
else:  # Typer reads the choices from a Literal, which a type checker cannot compute
    Format = _create_format_option((TERMINAL_TABLE, *STREAMED_FORMATS), "a table on a terminal, JSON Lines in a pipe")
    PlainFormat = _create_format_option((TERMINAL_TABLE, *PLAIN_FORMATS), "a table on a terminal, else jsonl")
    CollectFormat = _create_format_option(COLLECT_FORMATS, "by the file's suffix")
