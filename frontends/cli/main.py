"""The `mia` command. Only the subcommand that is called gets imported, which keeps the start quick."""

import atexit
import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ...config.errors import MiaError, UsageError
from . import commands
from .help_format import install_help_format


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.list_commands(ctx):
            return None
        command = typer.main.get_command(import_module(f"{commands.__name__}.{cmd_name}").app)
        command.name = cmd_name
        return command


app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"mia {version('mia-agents')}")
        raise typer.Exit


_Version = Annotated[bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)]


@app.callback()
def _handle_global_options(version: _Version = False) -> None:
    """Places near you, and records from web pages.

    Try: mia ask pharmacy --near Koblenz --demo
    """


def _configure_garbage_collector() -> None:
    """Collect less often, and not at exit: scanning imported modules would take a tenth of a short run."""
    gc.freeze()
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0, with 1 when something failed, and with 2 for a wrong call."""
    if arguments is None:
        _configure_garbage_collector()
    install_help_format()
    try:
        app(arguments, prog_name="mia")
    except (MiaError, OSError) as error:
        from ..io.console import print_message

        print_message(f"mia: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
