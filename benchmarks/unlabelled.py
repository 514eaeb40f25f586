#!/usr/bin/env python3
"""Print a sample of the names and phones that score.py cannot judge, because their place's label has none.

    unlabelled.py [--corpus DIR] [--count N] [--seed N]

Each line gives the value, the page's title and the text around the address, for someone to read.
"""

import argparse
import random
from pathlib import Path

from msgspec.structs import asdict
from score import labelled_folders, pair_up, read_labels, unpacked_corpus

import mia
from mia.extraction.page import Page
from mia.extraction.places.site_profile import SiteProfile


def infer_records(source, label):
    page = Page(source)
    found = [asdict(place) for place in mia.extract(page) if place.street]
    for i, j in pair_up(found, label["places"]).items():
        place, offset = found[i], max(0, page.text.find(found[i]["street"]))
        context = f"{page.text[max(0, offset - 70) : offset]}«{page.text[offset : offset + 90]}".replace("\n", "¶")
        for field in ("name", "phone"):
            if place[field] and not label["places"][j].get(field):
                yield f"{label['page'][:24]} {field} [{place[field]}] | {SiteProfile(page).title[:50]} | {context}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    directories = labelled_folders((args.corpus or unpacked_corpus()) / "places")
    lines = [
        line
        for directory in directories
        for page, label in read_labels(directory)
        for line in infer_records(page, label)
    ]
    print(*random.Random(args.seed).sample(lines, min(args.count, len(lines))), sep="\n")
    print(f"of {len(lines)} such values")


if __name__ == "__main__":
    main()
