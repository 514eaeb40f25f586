"""`mia evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ....config.errors import MiaError
from ...io.console import print_message, print_rows, track_progress
from ..options import Config, LabelFile, Partial, PlainFormat

app = typer.Typer(add_completion=False)


@app.command()
def evaluate(
    labels: LabelFile,
    wrapper: Annotated[Path, typer.Option(metavar="FILE", help="The wrapper to score.")],
    partial: Partial = False,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="Print every disagreement instead of the scores.")
    ] = False,
    min_f1: Annotated[
        float, typer.Option("--min-f1", metavar="X", min=0, max=1, help="Exit with 1 if whole records score less.")
    ] = 0,
    format: PlainFormat = None,
    config: Config = None,
) -> None:
    """Score a wrapper on labelled pages: precision, recall and F1 by slot.

    Use pages that the wrapper was not learned from.

    \b
    Examples:
      mia evaluate more-labels.jsonl --wrapper shop.json
      mia evaluate labels.csv --wrapper shop.json --disagreements --format csv
      mia evaluate labels.csv --wrapper shop.json --min-f1 0.95
    """
    from ....extraction.wrappers import evaluation
    from ....extraction.wrappers.wrapper import Wrapper
    from ...io.labels import read_labels
    from ...io.page_loader import PageLoader
    from ..scores import DISAGREEMENT_COLUMNS, build_disagreement_rows, build_score_rows, describe_disagreements

    loaded_wrapper = Wrapper.load(wrapper)
    label_set = read_labels(labels, loaded_wrapper.slots)
    with PageLoader(config) as loader:
        examples = label_set.load_examples(loader, partial)
        result = evaluation.evaluate(loaded_wrapper, track_progress(examples, "Pages", len(label_set.pages)))
    if disagreements:
        print_rows(build_disagreement_rows(result, label_set), format, DISAGREEMENT_COLUMNS)
    else:
        print_rows(build_score_rows(result), format)
        for line in describe_disagreements(result, label_set):
            print_message(line)
    if result.records.f1 < min_f1:
        raise MiaError(f"whole records reach an F1 of {result.records.f1:.3f}, less than {min_f1:g}")
