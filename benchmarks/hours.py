#!/usr/bin/env python3
"""How many of the labelled spans of opening hours are found, and at what cost. docs/benchmarks.md defines the figures.

hours.py [--corpus DIR] [--verbose]
"""

import argparse
import json
from collections import Counter
from functools import lru_cache
from pathlib import Path

from score import fold, labelled_folders, parse_seconds, read_labels, timed, unpacked_corpus

from mia.extraction.hours.finder import find_hours
from mia.extraction.page import Page


@lru_cache(maxsize=1)
def fold_with_offsets(text):
    folded = list(map({character: fold(character) for character in set(text)}.get, text))
    return "".join(folded), [offset for offset, letters in enumerate(folded) for _ in letters]


def is_found(label, text, spans):
    """Whether spans cover half of the label's letters and digits at one of the places where it is printed."""
    folded, offsets = fold_with_offsets(text)
    expected = fold(label)
    start = folded.find(expected)
    while start >= 0:
        covered = sum(any(s.start <= at < s.end for s in spans) for at in offsets[start : start + len(expected)])
        if 2 * covered >= len(expected):
            return True
        start = folded.find(expected, start + 1)
    return False


def measure_accuracy(directory, verbose):
    counts = Counter()
    for source, label in read_labels(directory):
        text = Page(source).text
        spans = find_hours(text)
        missed = [hours for hours in label["hours"] if not is_found(hours, text, spans)]
        counts.update(labelled=len(label["hours"]), missed=len(missed), spans=len(spans))
        counts.update(understood=sum(span.understood for span in spans))
        for line in [f"missed {hours!r}" for hours in missed] * verbose:
            print(label["page"], line)
        for span in spans * verbose:
            print(label["page"], repr(text[span.start : span.end]), "=>", span.value if span.understood else "printed")
    found = 1 - counts["missed"] / counts["labelled"]
    return {"labelled": counts["labelled"], "found": found, "understood": counts["understood"] / counts["spans"]}


def measure_cost(root):
    """Over the pages that have places, where the engine calls it."""
    pages = [page for directory in labelled_folders(root) for page, label in read_labels(directory) if label["places"]]
    return sum(timed(find_hours, Page(page).text)[1] for page in pages) / sum(map(parse_seconds, pages))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    parser.add_argument("--verbose", action="store_true", help="a line for each span, found or missed")
    args = parser.parse_args()
    corpus = args.corpus or unpacked_corpus()
    figures = measure_accuracy(corpus / "hours", args.verbose) | {"find_over_parse": measure_cost(corpus / "places")}
    print(json.dumps({key: round(value, 3) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
