"""Prints a query's answer: the records on standard output, and notices and failures on standard error."""

from ...agents.protocol import Progress, Update
from ...agents.query.interpretation import describe_interpretation
from ...agents.query.notices import describe_fallback_link
from ..io.console import print_message, print_rows


def print_answer(answer: Update, format: str | None = None) -> None:
    print_rows((hit.to_row() for hit in answer.hits), format)
    if answer.hits or answer.progress.fetched or not answer.failures:  # otherwise only the failures matter
        interpretation = describe_interpretation(answer.interpretation)
        for line in (*interpretation, *answer.notices, *describe_fallback_link(answer.link), *answer.credits):
            print_message(line)
        if answer.progress != Progress():
            print_message(f"Pages: {format_progress(answer.progress)}.")
    for failure in answer.failures:
        print_message(f"mia: {failure}")


def format_progress(progress: Progress) -> str:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in sorted(progress.skipped.items()))
    counts = (
        f"{progress.fetched:,} fetched, {progress.extracted:,} extracted, {sum(progress.skipped.values()):,} skipped"
    )
    return f"{counts} ({reasons})" if reasons else counts
