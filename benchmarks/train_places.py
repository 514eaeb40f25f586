#!/usr/bin/env python3
"""Train the models for addresses and names on the two corpora and generated pages, and cross-validate them by site.

    train_places.py [--corpus DIR] [--open-web DIR] [--only addresses|names] [--write] [--verbose]

The last line printed is one JSON object of cross-validated figures.
"""

import argparse
import json
from pathlib import Path

from place_training.addresses import train_address_models
from place_training.names import train_name_models
from score import labelled_folders, read_labels, unpacked_corpus

from mia.extraction.addresses.trained_models import load_models
from mia.extraction.linear_model import load_weights


def load_pages(corpus_directory, open_web_directory):
    """(html, label, corpus name) for each labelled page."""
    directories = [(directory, "corpus") for directory in labelled_folders(corpus_directory / "places")]
    directories += [(open_web_directory / name, name) for name in ("businesses", "directories")]
    return [(html, label, name) for directory, name in directories for html, label in read_labels(directory)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    parser.add_argument("--open-web", type=Path, help="default: open_web.tar.xz, unpacked once")
    parser.add_argument("--only", choices=["addresses", "names"], help="default: both")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--verbose", action="store_true", help="a line for each error")
    args = parser.parse_args()
    pages = load_pages(args.corpus or unpacked_corpus(), args.open_web or unpacked_corpus("open_web"))
    trainers = {"addresses": train_address_models, "names": train_name_models}  # names are learned on found addresses
    figures = {}
    for name in [args.only] if args.only else trainers:
        figures |= trainers[name](pages, args.write, args.verbose)
        load_models.cache_clear()
        load_weights.cache_clear()
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
