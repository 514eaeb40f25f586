#!/usr/bin/env python3
"""Learn from randomly chosen examples over several seeds, and score on the other pages of each site.

    generalisation.py {lists,details} [--corpus DIR] [--seeds N] [--first-seed N] [--sites TEXT]... [--verbose]

`lists` learns from two records of one page, and `details` from three pages. `record_f1` scores the slots that occur in
the examples, and `all_slots_f1` also those that no example shows. docs/benchmarks.md has the figures.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from score import compare, f1_of, labelled_folders, read_labels, squash, unpacked_corpus, values

import mia
from mia.config.errors import MiaError
from mia.extraction.page import Page
from mia.extraction.wrappers.evaluation import evaluate
from mia.extraction.wrappers.row_suggestion import suggest_row

EXAMPLE_RECORD_COUNT, EXAMPLE_PAGE_COUNT = 2, 3


def split_list_site(pages, generator):
    """Return the training examples and the test pages."""
    page, records = generator.choice([(page, records) for page, records in pages if records])
    indexes = sorted(generator.sample(range(len(records)), min(EXAMPLE_RECORD_COUNT, len(records))))
    example = mia.Example(page, [records[index] for index in indexes], complete=False)
    return [example], [pair for pair in pages if pair[0] is not page]


def split_detail_site(pages, generator):
    shuffled = generator.sample(pages, len(pages))
    page_count = min(EXAMPLE_PAGE_COUNT, len(pages) - 1)
    return [mia.Example(page, records) for page, records in shuffled[:page_count]], shuffled[page_count:]


def select_slots(records, slots):
    selected = ({slot: value for slot, value in record.items() if slot in slots and value} for record in records)
    return [record for record in selected if record]


def add_suggested_row(examples, pages):
    """Label the row that MIA names, as its user would: with the record whose values that row contains most of."""
    suggestion = suggest_row(mia.learn(examples), examples)
    if suggestion is None:
        return examples
    [example], text = examples, squash(suggestion.text)
    records = next(records for page, records in pages if page is example.page)
    record = max(records, key=lambda record: sum(len(value[:40]) for _, value in values(record) if value[:40] in text))
    slots = {slot for labelled in example.records for slot in labelled}
    added = [record for record in select_slots([record], slots) if record not in example.records]
    return [mia.Example(example.page, [*example.records, *added], complete=False)]


def score_trial(examples, test_pages, verbose):
    try:
        wrapper = mia.learn(examples)
    except MiaError as error:
        print(f"  {error}")
        return {"record_f1": 0, "all_slots_f1": 0}
    slots = {slot for example in examples for record in example.records for slot, value in record.items() if value}
    counts, all_counts = Counter(), Counter()
    for page, records in test_pages:
        rows = wrapper.extract(page)
        counts += compare(rows, select_slots(records, slots))[0]
        all_counts += compare(rows, records)[0]
    if verbose and f1_of(counts) < 0.95:
        test_examples = [mia.Example(page, select_slots(records, slots)) for page, records in test_pages]
        print_disagreements(evaluate(wrapper, test_examples).disagreements)
    return {"record_f1": f1_of(counts), "all_slots_f1": f1_of(all_counts)}


def print_disagreements(disagreements):
    """Print the first disagreement of each slot, and their number."""
    by_slot = defaultdict(list)
    for disagreement in disagreements:
        by_slot[disagreement.slot].append(disagreement)
    for slot, (first, *others) in by_slot.items():
        print(f"  {len(others) + 1}x {slot}: expected {first.expected!r:.70}, found {first.found!r:.70}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["lists", "details"])
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--sites", action="append", help="only the sites whose names contain this text")
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    split_site = split_list_site if args.task == "lists" else split_detail_site
    scores = defaultdict(list)
    for directory in labelled_folders((args.corpus or unpacked_corpus()) / args.task):
        if not any(text in directory.name for text in args.sites or [""]):
            continue
        pages = [(Page(source), label["records"]) for source, label in read_labels(directory)]
        for seed in range(args.first_seed, args.first_seed + args.seeds):
            examples, test_pages = split_site(pages, random.Random(f"{directory.name} {seed}"))
            trial = score_trial(examples, test_pages, args.verbose)
            if args.task == "lists" and trial["record_f1"]:
                extended = add_suggested_row(examples, pages)
                second_trial = trial if extended is examples else score_trial(extended, test_pages, False)
                trial |= {"suggested": extended is not examples, "f1_after_suggestion": second_trial["record_f1"]}
            elif args.task == "lists":
                trial |= {"suggested": False, "f1_after_suggestion": 0}
            for name, score in trial.items():
                scores[name].append(score)
            if args.verbose and trial["record_f1"] < 0.95:
                print(f"{trial['record_f1']:.2f} {directory.name}, seed {seed}", flush=True)
    figures = {name: round(mean(trials), 3) for name, trials in scores.items()}
    print(json.dumps({"trials": len(scores["record_f1"])} | figures))


if __name__ == "__main__":
    main()
