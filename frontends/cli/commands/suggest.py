"""`mia suggest`."""

from typing import Annotated

import typer

from ....config import limits
from ...display import format_count
from ...io.console import print_message, print_rows, show_progress
from ..options import Config, LabelFile, Partial, PlainFormat

app = typer.Typer(add_completion=False)


@app.command()
def suggest(
    labels: LabelFile,
    pages: Annotated[list[str], typer.Argument(metavar="PAGES...", help="Unlabelled: files, folders, WARCs or URLs.")],
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many pages to name.")] = 3,
    learner: Annotated[str, typer.Option(metavar="NAME", help="As for `mia learn`.")] = "auto",
    partial: Partial = False,
    plain_text: Annotated[bool, typer.Option("--plain-text", help="The pages are text documents, not HTML.")] = False,
    format: PlainFormat = None,
    config: Config = None,
) -> None:
    """Name the pages that are most worth labelling next, and say why.

    Label the first, add it to LABELS, and ask again until none is named.

    \b
    Example:
      mia suggest labels.csv saved-pages/
    """
    from ....extraction.wrappers import cotesting
    from ....extraction.wrappers.learn import learn
    from ...io.labels import read_labels
    from ...io.page_loader import PageLoader, expand_text_directories
    from ...io.page_pool import read_pages

    label_set = read_labels(labels)
    is_text = plain_text or label_set.is_plain_text
    with PageLoader(config) as loader:
        examples = list(label_set.load_examples(loader, partial))
        pool = read_pages(loader, expand_text_directories(pages) if is_text else pages, limits.MAX_POOL_PAGES)
    with show_progress("Comparing"):
        learned = learn(examples, learner, plain_text=is_text)
        suggestions = cotesting.suggest(learned, examples, [page for _, page in pool])
    rows = [
        {"page": pool[suggestion.index].name, "contention": suggestion.contention, "why": suggestion.reasons}
        for suggestion in suggestions
        if suggestion.contention
    ]
    print_rows(rows[:top], format, ("page", "contention", "why"))
    if rows:
        page_count = format_count(len(suggestions), "page")
        print_message(f"Label {rows[0]['page']} next. {len(rows):,} of {page_count} raise doubt.")
    elif suggestions:
        page_count = format_count(len(suggestions), "unlabelled page")
        print_message(f"All views agree on {page_count}, so a further label would teach little.")
    else:
        print_message("All these pages are labelled already.")
