#!/usr/bin/env python3
"""How many labelled slots a wrapper recovers that was learned without labels. docs/benchmarks.md has the figures.

roadrunner.py {lists,details} [--corpus DIR] [--sites TEXT] [--records KIND] [--verbose]
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path
from statistics import median

from score import f1_of, labelled_folders, overlap, read_labels, timed, unpacked_corpus, values

from mia.config.errors import UsageError
from mia.extraction.wrappers.roadrunner.learner import MAX_TEMPLATE_PAGES, learn_unlabelled

MIN_RECOVERED_F1 = 0.8


def build_columns(pages):
    """Slot -> (page index, value) for all its values."""
    found = {}
    for page_index, records in enumerate(pages):
        for record in records:
            for slot, value in values(record):
                found.setdefault(slot, []).append((page_index, value))
    return found


def trim_template_text(column):
    """Remove the common prefix and suffix of the values, which belong to the template: `by `, `: `, ` votes`."""
    texts = [value for _, value in column]
    if len(set(texts)) < 2:
        return column
    start, end = (len(os.path.commonprefix(strings)) for strings in (texts, [text[::-1] for text in texts]))  # noqa: RUF071
    return [(page_index, value[start : len(value) - end]) for page_index, value in column]


def compute_best_f1(expected, fields, is_list):
    """Return the F1 of the best field. For a list slot, several fields are merged greedily."""
    best, merged = 0, []
    while True:
        f1, field = max(((f1_of(overlap(merged + field, expected)), field) for field in fields), default=(0, []))
        if f1 <= best or not is_list:
            return max(f1, best)
        best, merged = f1, merged + field


def score_site(pages, found):
    """Slot -> the F1 of the best field: exactly, and apart from template text."""
    labels, fields = [label["records"] for _, label in pages], list(build_columns(found).values())
    lists = {slot for records in labels for record in records for slot in record if isinstance(record[slot], list)}
    scores = {}
    for slot, column in build_columns(labels).items():
        exact = compute_best_f1(column, fields, slot in lists)
        all_fields = fields + list(map(trim_template_text, fields))
        scores[slot] = exact, max(exact, compute_best_f1(trim_template_text(column), all_fields, slot in lists))
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["lists", "details"])
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--sites", default="", help="only the sites with this in their name")
    parser.add_argument("--records", default="auto", choices=["auto", "list", "page"])
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    counts, seconds, slot_counts = Counter(), [], []
    for directory in labelled_folders((args.corpus or unpacked_corpus()) / args.task):
        if args.sites not in str(directory):
            continue
        pages, found, error_message = read_labels(directory), [], ""
        try:
            wrapper, elapsed = timed(learn_unlabelled, [page for page, _ in pages[:MAX_TEMPLATE_PAGES]], args.records)
            found = [wrapper.extract(page) for page, _ in pages]
            seconds.append(elapsed)
            slot_counts.append(len(wrapper.slots))
            counts["right_kind"] += bool(wrapper.program.records) == (args.task == "lists")
        except UsageError as error:
            error_message = str(error)[:100]
        scores = score_site(pages, found)
        counts.update(sites=1, slots=len(scores))
        for exact, trimmed_f1 in scores.values():
            counts.update(exact=exact >= MIN_RECOVERED_F1, recovered=trimmed_f1 >= MIN_RECOVERED_F1)
        if args.verbose:
            missed = {
                slot: round(trimmed_f1, 2) for slot, (_, trimmed_f1) in scores.items() if trimmed_f1 < MIN_RECOVERED_F1
            }
            print(f"{len(scores) - len(missed)}/{len(scores)} {directory.name} {missed} {error_message}", flush=True)
    shares = {key: round(counts[key] / counts["slots"], 3) for key in ("recovered", "exact")}
    medians = {"fields_median": median(slot_counts), "learn_median_s": round(median(seconds), 2)}
    print(json.dumps({key: counts[key] for key in ("sites", "right_kind", "slots")} | shares | medians))


if __name__ == "__main__":
    main()
