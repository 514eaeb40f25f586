"""Conventional notation in `--help`. Typer prints `<bool>` after each flag and `{topic}` for a required argument."""

from typing import Any

from typer.core import TyperArgument, TyperOption


def install_help_format() -> None:
    """Replace Typer's notation in its parameter classes, which also serve its own `--help` and completion options."""
    TyperOption.display_type_rich = _format_option_value  # type: ignore[method-assign,assignment]
    TyperArgument.display_type_rich = lambda self, ctx: None  # type: ignore[method-assign]
    TyperArgument.get_usage_pieces = _format_argument_usage  # type: ignore[method-assign,assignment]


def _format_option_value(option: TyperOption, ctx: Any) -> str | None:
    if option.is_flag:
        return None
    return option.metavar or option.display_type(ctx).strip("<>").upper()


def _format_argument_usage(argument: TyperArgument, ctx: Any) -> list[str]:
    name = (argument.metavar or argument.display_name_raw.upper()).rstrip(".…").strip("[]")
    usage = name if argument.required else f"[{name}]"
    return [usage if argument.nargs == 1 else f"{usage}..."]
