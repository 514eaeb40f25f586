"""The package as a whole: what it loads, and which way its imports point."""

import ast
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.conftest import ROOT

ALLOWED_IMPORTS = {
    "config": set(),
    "knowledge": {"config"},
    "extraction": {"knowledge", "config"},
    "store": {"extraction", "knowledge", "config"},
    "search": {"extraction", "knowledge", "config"},
    "agents": {"search", "store", "extraction", "knowledge", "config"},
}


def list_imported_modules(statement):
    script = f"import sys; {statement}; print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(process.stdout.split())


def test_importing_mia_loads_no_heavy_library():
    modules = list_imported_modules("from mia import Example, Place, Wrapper, extract, learn")
    assert not modules & {"spade", "aiohttp", "sklearn", "numpy", "clingo"}


def test_wrapper_api_does_not_import_the_place_extractor():
    modules = list_imported_modules("from mia import Example, Wrapper, learn")
    assert "mia.extraction.wrappers.learn" in modules
    assert "mia.extraction.places" not in modules


@pytest.mark.parametrize("package", ALLOWED_IMPORTS)
def test_imports_point_one_way(package):
    for file in (ROOT / package).rglob("*.py"):
        depth = len(file.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                assert (node.module or node.names[0].name).partition(".")[0] in ALLOWED_IMPORTS[package] | {package}, (
                    file
                )


def iter_imports(node, include_deferred):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            yield child
        elif isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING":
            continue
        elif include_deferred or not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from iter_imports(child, include_deferred)


def build_import_graph(include_deferred):
    files = [
        file.relative_to(ROOT) for package in [*ALLOWED_IMPORTS, "frontends"] for file in (ROOT / package).rglob("*.py")
    ]
    modules = {".".join(("mia", *file.with_suffix("").parts)).removesuffix(".__init__"): file for file in files}
    graph = {module: set() for module in modules}
    for module, file in modules.items():
        for node in iter_imports(ast.parse((ROOT / file).read_text()), include_deferred):
            source = resolve_name("." * node.level + (node.module or ""), ".".join(("mia", *file.parent.parts)))
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                graph[module].add(submodule if submodule in modules else source)
    return graph


@pytest.mark.parametrize("include_deferred", [False, True])
def test_modules_have_no_import_cycle(include_deferred):
    graph = build_import_graph(include_deferred)
    assert "mia.extraction.page" in graph["mia.extraction.engine"]
    if include_deferred:  # the public method Wrapper.repair learns a new Wrapper
        graph["mia.extraction.wrappers.wrapper"].discard("mia.extraction.wrappers.maintenance.repair")
    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()


def test_a_wheel_would_contain_every_data_file():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    for package in (ROOT / name for name in setup["package-dir"].values()):
        packaged_files = {
            file for pattern in [*setup["package-data"]["*"], "**/*.py"] for file in package.glob(pattern)
        }
        assert {
            file for file in package.rglob("*.*") if file.suffix != ".pyc" and file.name[0] != "."
        } <= packaged_files
