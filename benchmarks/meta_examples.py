#!/usr/bin/env python3
"""Measure learning from meta-examples. docs/benchmarks.md defines each figure.

meta_examples.py {figure11,recall,scale} [--corpus DIR]
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

import hard_lists
from msgspec.structs import asdict
from score import labelled_folders, outside_the_labels, pair_up, read_labels, unpacked_corpus

from mia.extraction.engine import read_page
from mia.extraction.meta.induction import learn_wrapper, supervise_rows
from mia.extraction.page import Page
from mia.extraction.places.extractor import PlaceExtractor
from mia.extraction.places.wrapper_rows import build_example_row

SETTINGS = [("semi", "no-html"), ("weak", "no-html"), ("semi", "look-ahead")]
URL = "https://guide.example/"


def load_corpus_pages(corpus, min_place_count):
    directories = labelled_folders((corpus or unpacked_corpus()) / "places")
    labelled = ((page, label["places"]) for directory in directories for page, label in read_labels(directory))
    return [(Page(page), places) for page, places in labelled if len(places) >= min_place_count]


def judge_records(records, expected, page):
    """How many of the records are labelled addresses, and how many are wrong."""
    found = [asdict(record.place) for record in records if record.place.street]
    pairs = pair_up(found, expected)
    wrong = [place for i, place in enumerate(found) if i not in pairs and not outside_the_labels(place, page.source)]
    return len(pairs), len(wrong)


def extract_learned_rows(page, wrapper_class):
    """What the wrappers extract that are learned for each list, and each single address, of the page."""
    extractor, examples = PlaceExtractor(page), defaultdict(list)
    for mention in extractor.mentions:
        if mention.address.sure:
            row = build_example_row(mention, page.text, wrapper_class, whole=False)
            examples[mention.block.list_path or mention].append(row)
    induction_results = (
        learn_wrapper(rows[:5], extractor) for rows in sorted(examples.values(), key=len, reverse=True)[:4]
    )
    return [induced.wrapper.extract(page) for induced in induction_results if induced]


def figure11(corpus):
    """Only what a learned wrapper extracts counts, as in the paper, whose pages held seven addresses each."""
    pages, counts = load_corpus_pages(corpus, 2), defaultdict(Counter)
    for page, expected in pages:
        outputs = {
            wrapper_class: extract_learned_rows(page, wrapper_class) for wrapper_class in ("no-html", "look-ahead")
        }
        for supervision, wrapper_class in SETTINGS:
            extractor = PlaceExtractor(page)
            for rows in outputs[wrapper_class]:
                extractor.add_rows(supervise_rows(rows, extractor, supervision).accepted_rows, "wrapper")
            pos, neg = judge_records(
                [r for r in extractor.build_records() if r.place.method == "wrapper"], expected, page
            )
            counts[supervision, wrapper_class].update(pages=pos > 0, pos=pos, neg=neg)
    tuples = sum(len(expected) for _, expected in pages)
    print(f"pages: {len(pages)}  tuples: {tuples}")
    print("wrapper class     pages cov.  pos  neg  recall  precision  coverage")
    for setting, count in counts.items():
        covered, pos, neg = count["pages"], count["pos"], count["neg"]
        shares = f"{covered / len(pages):7.2f} {pos / (pos + neg):10.2f} {pos / tuples:9.2f}"
        print(f"{', '.join(setting):18} {covered:9} {pos:4} {neg:4} {shares}")


def recall(corpus):
    counts = defaultdict(Counter)
    for page, expected in load_corpus_pages(corpus, 3):
        on_a_site = Page(page.source, URL)
        for way, records in (
            ("patterns", PlaceExtractor(page).build_records()),
            ("learning", read_page(on_a_site).records),
        ):
            right, wrong = judge_records(records, expected, page)
            counts[f"corpus lists, {way}"].update(right=right, wrong=wrong, rows=len(expected))
    for country in (hard_lists.generate_german_entry, hard_lists.generate_american_entry):
        for template in hard_lists.TEMPLATES:
            rows, more = (hard_lists.generate_entries(30, country, seed) for seed in (0, 1))
            first, second = (Page(hard_lists.render_page(template, each), URL) for each in (rows, more))
            result = read_page(first)
            stored = [
                record for record in read_page(second, result.learned).records if record.place.method == "wrapper"
            ]
            for way, records, expected in (
                ("patterns", PlaceExtractor(first).build_records(), rows),
                ("learning", result.records, rows),
                ("stored wrapper", stored, more),
            ):
                right = hard_lists.count_complete_rows([record.place for record in records], expected)
                counts[f"hard lists, {way}"].update(right=right, wrong=len(records) - right, rows=len(expected))
    for name, count in counts.items():
        print(f"{name:28} {count['rows']:4} rows  recall {count['right'] / count['rows']:.3f}  wrong {count['wrong']}")


def scale(_):
    for template in hard_lists.TEMPLATES:
        read_page(Page(hard_lists.render_page(template, hard_lists.generate_entries(10)), URL))
        line = f"{template.__name__:18}"
        for size in (100, 1000):
            rows = hard_lists.generate_entries(size)
            page, start = Page(hard_lists.render_page(template, rows), URL), time.process_time()
            places = [record.place for record in read_page(page).records]
            line += f" {hard_lists.count_complete_rows(places, rows):5}/{size} in {time.process_time() - start:5.2f} s"
        print(line, flush=True)


def main():
    tasks = {"figure11": figure11, "recall": recall, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    args = parser.parse_args()
    tasks[args.task](args.corpus)


if __name__ == "__main__":
    main()
