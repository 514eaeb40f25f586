"""`mia wrapper`."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....config.errors import UsageError
from ....extraction.page import get_site_host
from ....extraction.records import Place
from ....extraction.results import ADDRESS_SLOTS, SITE_WIDE_PATTERN, SiteWrapper, to_place_slot
from ....extraction.wrappers.wrapper import Wrapper
from ...display import format_count
from ...io.cells import format_cell
from ...io.console import print_message, print_rows
from ..options import Config, PlainFormat

if TYPE_CHECKING:
    from ....store import Store

_SITE = re.compile(r"(?:https?://)?(?P<host>[\w.:\[\]-]+)(?P<path>/\S*)?", re.IGNORECASE)

Site = Annotated[
    str, typer.Argument(metavar="SITE", help="A host, example.org, or a URL pattern, 'example.org/branches/*'.")
]

File = Annotated[Path, typer.Argument(metavar="FILE", help="A wrapper from `mia learn`.")]
Inputs = Annotated[list[str], typer.Argument(metavar="INPUT…", help="Files, folders, WARCs or URLs; - for a pipe.")]

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.callback()
def _describe_group() -> None:
    """Look at, check and repair wrappers, and manage those that the agents use.

    \b
    Examples:
      mia wrapper show branches.json
      mia wrapper check branches.json saved-pages/
      mia wrapper repair branches.json saved-pages/ -o new.json
      mia wrapper add branches.json 'example.org/branches/*'
      mia wrapper list
      mia wrapper remove example.org
    """


@app.command()
def show(
    name: Annotated[str, typer.Argument(metavar="FILE|SITE", help="A wrapper file, or a site in `mia wrapper list`.")],
    config: Config = None,
) -> None:
    """Print a wrapper as a program that people can read.

    \b
    Examples:
      mia wrapper show shop.json
      mia wrapper show example.org
    """
    is_file = Path(name).exists() or name.lower().endswith(".json") or not _SITE.fullmatch(name)
    for wrapper in [Wrapper.load(name)] if is_file else _load_stored_wrappers(name, config):
        print(format_cell(wrapper.show()))


@app.command()
def check(
    file: File,
    inputs: Inputs,
    update: Annotated[bool, typer.Option("--update", help="Add the pages that pass to FILE's profile.")] = False,
    format: PlainFormat = None,
    config: Config = None,
) -> None:
    """Tell whether pages still have the template that a wrapper learned. Exits with 1 if one does not.

    \b
    Examples:
      mia wrapper check shop.json saved-pages/
      mia wrapper check shop.json https://example.org/shop --update
    """
    from ..wrapper_checks import check_wrapper

    if not check_wrapper(file, inputs, update, format, config):
        raise typer.Exit(1)


@app.command()
def repair(
    file: File,
    inputs: Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="NEW", help="Where to save the new wrapper.")],
    without: Annotated[
        list[str] | None, typer.Option(metavar="SLOT", help="A slot that the site has dropped. May be repeated.")
    ] = None,
    config: Config = None,
) -> None:
    """Learn a wrapper again from pages of the redesigned site. It needs no labels.

    \b
    Examples:
      mia wrapper repair shop.json new-pages/ -o shop-2.json
      mia wrapper repair shop.json https://example.org/shop -o shop-2.json --without rating
    """
    from ..wrapper_checks import repair_wrapper

    repair_wrapper(file, inputs, output, without or (), config)


@app.command()
def add(file: File, site: Site, config: Config = None) -> None:
    """Give a wrapper to the extraction agent, for a site or some of its pages.

    Its slots are named like a place's fields (name, street, postcode, city, phone, …), or address for a whole one.

    \b
    Examples:
      mia wrapper add branches.json example.org
      mia wrapper add branches.json 'example.org/branches/*'
    """
    (host, pattern), wrapper = _parse_site(site), Wrapper.load(file)
    slots = list(map(to_place_slot, wrapper.slots))
    if set(slots).isdisjoint(ADDRESS_SLOTS):
        raise UsageError(f"the agents need a slot named address or street, and {file} has {', '.join(wrapper.slots)}")
    with _open_store(config) as store:
        added = SiteWrapper(host, pattern or SITE_WIDE_PATTERN, wrapper.to_json(), "user")
        previous_versions = store.wrappers.get_versions(host, added.template)
        version = store.wrappers.add_wrapper(added)
    site_name = _format_site(host, added.template)
    print_message(f"The agents now read {site_name} with {file} (version {version}).")
    if previous_versions and previous_versions[0] != added:
        command = f"mia wrapper restore {shlex.quote(site_name)} --version {version - 1}"
        print_message(f"It replaces version {version - 1}. To undo this, run: {command}")
    if unknown_slots := [slot for slot in slots if slot not in (*Place.__struct_fields__, *ADDRESS_SLOTS)]:
        print_message(f"A place has no field for: {', '.join(unknown_slots)}.")


@app.command("list")
def list_wrappers(
    all_versions: Annotated[bool, typer.Option("--versions", help="Include earlier versions.")] = False,
    format: PlainFormat = None,
    config: Config = None,
) -> None:
    """List your wrappers and those that the agents learned, and how they did.

    Example: mia wrapper list --format csv
    """
    with _open_store(config) as store:
        stored = store.wrappers.list_statuses(all_versions)
    rows = [
        {"site": _format_site(entry.host, entry.template) if entry.origin == "user" else entry.host, "kind": entry.kind}
        | {"origin": entry.origin, "version": entry.version, "pages": entry.pages}
        | {"state": ("ok" if entry.ok else "failing") if entry.pages else "unused", "reasons": entry.remarks}
        for entry in stored
    ]
    print_rows(rows, format)
    if not rows:
        print_message("No site has a wrapper yet.")


@app.command()
def remove(site: Site, config: Config = None) -> None:
    """Take away all of a host's wrappers, or the one for a URL pattern.

    \b
    Examples:
      mia wrapper remove example.org
      mia wrapper remove 'example.org/branches/*'
    """

    with _open_store(config) as store:
        removed = store.wrappers.remove_wrappers(*_parse_site(site))
    if not removed:
        raise _create_not_found_error(site)
    print_message(f"Removed {format_count(removed, 'wrapper')}.")


@app.command()
def restore(
    site: Site,
    version: Annotated[
        int | None, typer.Option(metavar="N", help="A version that `mia wrapper list --versions` shows.")
    ] = None,
    config: Config = None,
) -> None:
    """Undo the agents' repairs of a wrapper, or else bring back the wrapper that it replaced.

    \b
    Examples:
      mia wrapper restore 'example.org/branches/*'
      mia wrapper restore example.org --version 1
    """
    host, pattern = _parse_site(site)
    with _open_store(config) as store:
        if version is None:
            targets = _find_restore_targets(store, host, pattern)
        else:
            target = store.wrappers.get_version(host, pattern or SITE_WIDE_PATTERN, version)
            targets = [target] if target else []
        for target in targets:
            print_message(
                f"Restored {_format_site(host, target.template)} as version {store.wrappers.add_wrapper(target)}."
            )
    if not targets:
        missing = "earlier version" if version is None else f"version {version}"
        raise UsageError(f"there is no {missing} of a wrapper for {site}; see `mia wrapper list --versions`")


def _find_restore_targets(store: Store, host: str, pattern: str | None) -> list[SiteWrapper]:
    """If `pattern` is None: for all repaired wrappers of `host`, or else for its only replaced one."""
    stored = [entry for entry in store.wrappers.list_statuses() if entry.host == host and entry.origin == "user"]
    selected = [entry for entry in stored if pattern in (None, entry.template)]
    repaired = [entry for entry in selected if entry.repaired]
    candidates = (store.wrappers.get_restore_target(host, entry.template, entry.kind) for entry in repaired or selected)
    targets = [target for target in candidates if target]
    if len(targets) > 1 and not repaired:
        patterns = ", ".join(_format_site(host, target.template) for target in targets)
        raise UsageError(f"several wrappers of {host} have earlier versions; give one of the patterns {patterns}")
    return targets


def _open_store(config: Path | None) -> Store:
    from ....config.settings import load_settings
    from ....store import Store, get_store_path

    return Store(get_store_path(load_settings(config)))


def _load_stored_wrappers(site: str, config: Path | None) -> list[Wrapper]:
    host, pattern = _parse_site(site)
    with _open_store(config) as store:
        sources = [
            entry.source for entry in store.wrappers.get_host_wrappers(host) if pattern in (None, entry.template)
        ]
    if not sources:
        raise _create_not_found_error(site)
    return list(map(Wrapper.from_json, sources))


def _create_not_found_error(site: str) -> UsageError:
    return UsageError(f"there is no wrapper for {site}; `mia wrapper list` shows those there are")


def _parse_site(site: str) -> tuple[str, str | None]:
    """The pattern is None for a bare host."""
    parts = _SITE.fullmatch(site.strip())
    if not parts or not (host := get_site_host(f"https://{parts['host']}")):
        raise UsageError(f"{site!r} is no site: give one host, as in example.org or 'example.org/branches/*'")
    return host, {None: None, "/": None, "/*": SITE_WIDE_PATTERN}.get(parts["path"], parts["path"])


def _format_site(host: str, pattern: str) -> str:
    return f"{host}/{pattern.removeprefix('/')}"
