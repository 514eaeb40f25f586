"""`mia learn`."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ....config import limits
from ....config.errors import UsageError
from ....extraction.wrappers.registry import LEARNERS
from ...display import format_count
from ...io.cells import format_cell, truncate_text
from ...io.console import print_message, show_progress
from ...io.output_path import check_output_path
from ...io.page_loader import PageLoader
from ..options import Config, Partial

if TYPE_CHECKING:
    from ....extraction.wrappers.example import Example
    from ....extraction.wrappers.wrapper import Wrapper


_UNLABELLED_PANEL = "Without labels"
_MAX_SAMPLE_LENGTH = 60

app = typer.Typer(add_completion=False)


@app.command()
def learn(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="LABELS|PAGES...",
            help="Pages and their records: JSON Lines, or CSV or xlsx with a page column. Or pages, with --unlabelled.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to save the wrapper.")],
    learner: Annotated[str, typer.Option(metavar="NAME", help=f"auto, {', '.join(LEARNERS)}.")] = "auto",
    partial: Partial = False,
    plain_text: Annotated[
        bool, typer.Option("--plain-text", help="The pages are text, not HTML. Files ending in .txt always are.")
    ] = False,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="SLOT=TYPE", help="Read a slot as number, money or date. May be repeated."),
    ] = None,
    pins: Annotated[
        list[str] | None,
        typer.Option("--pin", metavar="SLOT=SELECTOR", help="Read a slot by this CSS or XPath. May be repeated."),
    ] = None,
    unlabelled: Annotated[
        bool,
        typer.Option(
            "--unlabelled", "--unlabeled", help="Find the fields by comparing pages.", rich_help_panel=_UNLABELLED_PANEL
        ),
    ] = False,
    records: Annotated[
        Literal["auto", "list", "page"],
        typer.Option(help="A page holds a list, or is one record.", rich_help_panel=_UNLABELLED_PANEL),
    ] = "auto",
    fields: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=200, help="Keep at most N fields.", rich_help_panel=_UNLABELLED_PANEL),
    ] = None,
    config: Config = None,
) -> None:
    """Learn a wrapper for a site from a few labelled pages, or from pages alone.

    \b
    Type the values as the page shows them, in a spreadsheet:
      page,title,price,authors[]
      1.html,Tides,12.50,A. Reed | B. Moss
    or in JSON Lines:
      {"page": "1.html", "records": [{"title": "Tides", "price": "12.50"}]}

    \b
    Examples:
      mia learn labels.jsonl -o shop.json
      mia learn two-rows.csv --partial --type price=money -o shop.json
      mia learn --unlabelled saved-pages/ -o shop.json
      mia extract saved-pages/ --wrapper shop.json
    """
    from ....extraction.wrappers import evaluation
    from ....extraction.wrappers.learn import learn as learn_wrapper
    from ....search.sources.local_files import is_page_file_name
    from ...io.labels import read_labels
    from ..scores import describe_training_score

    check_output_path(output, inputs, config, create_directory=True)
    if unlabelled:
        if learner != "auto" or partial or plain_text or types or pins:
            raise UsageError("--learner, --partial, --plain-text, --type and --pin need labels; drop --unlabelled")
        _learn_unlabelled(inputs, output, records, fields, config)
        return
    is_page = (
        "://" in inputs[0] or Path(inputs[0]).is_dir() or (is_page_file_name(inputs[0]) and ".json" not in inputs[0])
    )
    if inputs[1:] or is_page or records != "auto" or fields:
        raise UsageError("give one file of labels; to learn from pages alone, add --unlabelled")
    label_set = read_labels(Path(inputs[0]))
    check_output_path(output, label_set.page_paths, config, create_directory=True)
    with PageLoader(config) as loader:
        examples = list(label_set.load_examples(loader, partial))
    slots = {slot for example in examples for record in example.records for slot in record}
    slot_types, selectors = _parse_slot_options("--type", types, slots), _parse_slot_options("--pin", pins, slots)
    with show_progress("Learning"):
        is_text = plain_text or label_set.is_plain_text
        learned = learn_wrapper(examples, learner.lower(), plain_text=is_text, types=slot_types, selectors=selectors)
    learned.save(output)
    record_count = format_count(sum(len(example.records) for example in examples), "record")
    page_count = format_count(len(examples), "page")
    print_message(f"Learned {output} with {learned.learner} from {record_count} on {page_count}.")
    if learned.why:
        print_message(f"Why {learned.learner}: {learned.why}")
    for line in describe_training_score(evaluation.evaluate(learned, examples), label_set):
        print_message(line)
    _print_coverage(learned, examples)


def _learn_unlabelled(
    inputs: Sequence[str],
    output: Path,
    records: Literal["auto", "list", "page"],
    fields: int | None,
    config: Path | None,
) -> None:
    from ....extraction.wrappers.example import Example
    from ....extraction.wrappers.roadrunner.learner import DEFAULT_MAX_FIELDS, learn_unlabelled
    from ...io.page_pool import read_pages

    with PageLoader(config) as loader:
        pages = [page for _, page in read_pages(loader, inputs, limits.MAX_UNLABELLED_PAGES)]
    with show_progress("Comparing pages"):
        learned = learn_unlabelled(pages, records, fields or DEFAULT_MAX_FIELDS)
        examples = [example for page in pages if (example := Example(page, learned.extract(page))).records]
    learned.save(output)
    rows = [row for example in examples for row in example.records]
    print_message(f"Learned {output} without labels: {learned.why}.")
    record_count, page_count = format_count(len(rows), "record"), format_count(len(pages), "page")
    print_message(f"It reads {record_count} on {len(examples):,} of {page_count}, such as:")
    for slot in learned.slots:
        value = format_cell(next((row[slot] for row in rows if slot in row), ""))
        print_message(f"- {slot}: {truncate_text(value, _MAX_SAMPLE_LENGTH)}")
    _print_coverage(learned, examples)
    print_message("To rename or drop fields, edit the CSV of `mia extract --wrapper` and give it to `mia learn`.")


def _print_coverage(learned: Wrapper, examples: Sequence[Example]) -> None:
    from ....extraction.wrappers.maintenance.coverage import describe_coverage
    from ....extraction.wrappers.row_suggestion import describe_suggestion, suggest_row

    for line in describe_coverage(learned, examples):
        print_message(line)
    if suggestion := suggest_row(learned, examples):
        print_message(describe_suggestion(suggestion))


def _parse_slot_options(option: str, arguments: list[str] | None, slots: Collection[str]) -> dict[str, str]:
    """Parse SLOT=VALUE `arguments`. A slot name matches one of `slots` in any letter case."""
    spellings = {slot.lower(): slot for slot in slots} | {slot: slot for slot in slots}
    values = {}
    for argument in arguments or ():
        slot, _, value = map(str.strip, argument.partition("="))
        if not slot or not value:
            raise UsageError(f"{option} takes a slot, = and its value, not {argument!r}")
        values[spellings.get(slot) or spellings.get(slot.lower(), slot)] = value
    return values
