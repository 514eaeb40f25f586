"""`mia classifier`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....config.errors import PageError
from ...io.console import print_message, track_progress

if TYPE_CHECKING:
    from ....extraction.classifier.dataset import ClassifierExample
    from ....extraction.classifier.train import TrainingSample

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="Train the classifier that decides which pages are worth reading."
)


@app.command()
def train(
    directory: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Saved pages, in the subfolders with and without.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save it here, and do not use it.")
    ] = None,
) -> None:
    """Train on your own pages, and use that model from now on.

    \b
    Sort saved pages by whether they hold an address, a folder for each site:
      pages/with/shop.example.org/contact.html
      pages/without/shop.example.org/news.html
    Or list them in a labels.jsonl anywhere in FOLDER:
      {"page": "contact.html", "site": "shop.example.org", "places": [{"street": "1 Mill Lane"}]}
    """
    from ....extraction.classifier import train
    from ....extraction.classifier.dataset import find_examples
    from ....extraction.classifier.model import get_user_model_path
    from ...io.output_path import check_output_path

    examples, path = find_examples(directory), output or get_user_model_path()
    check_output_path(
        path, [*directory.rglob("labels.jsonl"), *(example.path for example in examples)], create_directory=True
    )
    samples = list(_load_samples(examples))
    scores = train.cross_validate(samples)
    train.train_model(samples).save(path)
    print_message(
        f"Trained on {len(samples):,} pages from {len({sample.site for sample in samples}):,} sites; saved {path}."
    )
    print(
        f"On sites that it had not seen, it kept {scores.recall:.1%} of the pages with an address"
        f" and dropped {scores.specificity:.1%} of the others."
    )


@app.command()
def show() -> None:
    """Show the model in use, and the weight of each feature."""
    from ....extraction.classifier.model import get_active_model, get_active_model_path

    model = get_active_model()
    print(f"{get_active_model_path()}: trained on {model.pages:,} pages, keeps a page from {model.threshold:.3f}")
    for name, weight in zip(model.features, model.weights, strict=True):
        print(f"{weight:6.2f}  {name}")


@app.command()
def reset() -> None:
    """Remove your own model, and use the shipped one again."""
    from ....extraction.classifier.model import get_user_model_path

    get_user_model_path().unlink(missing_ok=True)
    print_message("The shipped classifier is in use.")


def _load_samples(examples: Sequence[ClassifierExample]) -> Iterator[TrainingSample]:
    for example in track_progress(examples, "Reading", len(examples)):
        try:
            yield example.load_sample()
        except PageError as error:
            print_message(f"Left out {example.path}: {error}")
