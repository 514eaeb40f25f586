import os
import pkgutil
import re

import pytest

from mia.frontends.cli import commands


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(commands.__path__)])
def test_each_command_has_help(mia, name):
    code, out, _ = mia(name, "--help")
    assert code == 0
    assert f"mia {name}" in out
    assert not re.search(r"<(bool|str|int|float|path|list)\b|\{\w", out)


def test_usage_line_shows_required_optional_and_repeated_arguments(mia):
    assert "Usage: mia ask [OPTIONS] TOPIC " in mia("ask", "--help").out
    assert "Usage: mia expand [OPTIONS] SEEDS [PAGES]... " in mia("expand", "--help").out
    assert "<bool>" not in mia("--help").out


def test_version(mia):
    assert mia("--version").out.startswith("mia 0.")


@pytest.mark.parametrize("call", ["guess", "extract", "extract . --format xml", "extract . --jobs 0"])
def test_usage_error_exits_with_2(mia, call):
    assert mia(*call.split())[:2] == (2, "")


def test_the_shell_completes_a_subcommands_options(run_mia):
    typed = {"_MIA_COMPLETE": "complete_bash", "COMP_WORDS": "mia extract --format g", "COMP_CWORD": "3"}
    assert run_mia(env=os.environ | typed).stdout.split() == ["geojson"]
