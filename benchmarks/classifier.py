#!/usr/bin/env python3
"""Measures the classifier, structured data and empty-page diagnostics, relative to the time of an lxml parse.

classifier.py [--corpus DIR]

`mia classifier train` prints the classifier's accuracy.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from score import labelled_folders, parse_seconds, read_labels, timed, unpacked_corpus

from mia.extraction.classifier.model import holds_address
from mia.extraction.diagnostics import diagnose_empty_page
from mia.extraction.page import Page
from mia.extraction.structured.places import has_structured_places, structured_places


def measure_steps(source):
    """Time each step on `source`. The page's text is built first, since extraction needs it in any case."""
    page = Page(source)
    seconds = {"parse": parse_seconds(source), "decode": timed(getattr, page, "html")[1]}
    seconds["has_structured_places"] = timed(has_structured_places, page)[1]
    _ = page.text
    steps = (holds_address, structured_places, diagnose_empty_page)
    return seconds | {step.__name__: timed(step, page)[1] for step in steps}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    root = (parser.parse_args().corpus or unpacked_corpus()) / "places"
    sources = [source for directory in labelled_folders(root) for source, _ in read_labels(directory)]
    structured_places(Page('[{"name": "Warm Up", "address": "1 Main Street, Springfield, IL 62701", "hours": "9-5"}]'))
    seconds = Counter()
    for source in sources:
        seconds.update(measure_steps(source))
    total_parse_seconds = seconds.pop("parse")
    print(json.dumps({f"{step}_over_parse": round(total / total_parse_seconds, 3) for step, total in seconds.items()}))


if __name__ == "__main__":
    main()
