#!/usr/bin/env python3
"""The error after labelling the pages that co-testing picks, against pages picked at random, on the `details` sites.

Each trial splits a site's pages at random into a pool and a test half. Both strategies start from the same page of
the pool and add one at a time. docs/benchmarks.md has the figures.

cotesting.py [--corpus DIR] [--trials N] [--first-seed N] [--verbose]
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from statistics import mean

from score import compare, f1_of, labelled_folders, read_labels, unpacked_corpus

import mia
from mia.extraction.page import Page
from mia.extraction.wrappers.cotesting import suggest

LABELLED_PAGE_COUNTS = (2, 3, 4)


class Site:
    def __init__(self, directory):
        self.examples = [mia.Example(Page(page), label["records"]) for page, label in read_labels(directory)]
        self.learn_wrapper = cache(
            lambda labelled_indexes: mia.learn([self.examples[index] for index in labelled_indexes], "bfoil")
        )

    def compute_error(self, labelled_indexes, test_indexes):
        """Return 1 minus the value F1 on the test pages."""
        wrapper, counts = self.learn_wrapper(tuple(sorted(labelled_indexes))), Counter()
        for example in map(self.examples.__getitem__, test_indexes):
            counts += compare(wrapper.extract(example.page), example.records)[1]
        return 1 - f1_of(counts)

    def select_page(self, labelled_indexes, pool):
        unlabelled_indexes = [index for index in pool if index not in labelled_indexes]
        labelled = [self.examples[index] for index in labelled_indexes]
        pages = [self.examples[index].page for index in unlabelled_indexes]
        ranked = suggest(self.learn_wrapper(tuple(sorted(labelled_indexes))), labelled, pages)
        return unlabelled_indexes[ranked[0].index if ranked else 0]

    def run_trial(self, seed):
        order = random.Random(seed).sample(range(len(self.examples)), len(self.examples))
        pool_size = max(len(order) // 2, 7)
        pool, test_indexes, labelled_indexes = order[:pool_size], order[pool_size:], order[:1]
        yield "start", self.compute_error(labelled_indexes, test_indexes)
        for size in LABELLED_PAGE_COUNTS:
            labelled_indexes.append(self.select_page(labelled_indexes, pool))
            yield f"cotesting_{size}", self.compute_error(labelled_indexes, test_indexes)
            yield f"random_{size}", self.compute_error(pool[:size], test_indexes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--trials", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    errors = defaultdict(list)
    for directory in labelled_folders((args.corpus or unpacked_corpus()) / "details"):
        site, site_errors = Site(directory), defaultdict(list)
        for seed in range(args.first_seed, args.first_seed + args.trials):
            for name, error in site.run_trial(seed):
                site_errors[name].append(error)
        for name, values in site_errors.items():
            errors[name].append(mean(values))
        if args.verbose:
            print(directory.name, *(f"{values[-1]:.3f}" for values in errors.values()), flush=True)
    print(json.dumps({name: round(mean(values), 4) for name, values in errors.items()}))


if __name__ == "__main__":
    main()
