#!/usr/bin/env python3
"""Records from three seeds and no page names, on the `lists` sites. docs/benchmarks.md has the figures.

The seeds are a site's first three records, reduced to its two longest slots that nearly all records have. They are
searched for in the pages of all sites at once, without URLs.

dipre.py [--corpus DIR] [--verbose]
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import mean

from score import labelled_folders, overlap, prf, read_labels, unpacked_corpus, values

from mia.config.errors import UsageError
from mia.extraction.page import Page
from mia.extraction.wrappers.dipre.expansion import Expansion
from mia.extraction.wrappers.dipre.occurrences import PageIndex

SEED_COUNT = 3


def project_to_two_slots(records):
    """Reduce `records` to their two longest frequent slots. Return None if there are fewer."""
    sizes, counts = Counter(), Counter()
    for record in records:
        texts = {slot: value for slot, value in record.items() if isinstance(value, str)}
        counts.update(texts.keys())
        sizes.update({slot: min(len(value), 60) for slot, value in texts.items()})
    slots = [slot for slot, _ in sizes.most_common() if counts[slot] >= 0.9 * len(records)][:2]
    complete_records = (record for record in records if all(slot in record for slot in slots))
    return [{slot: record[slot] for slot in slots} for record in complete_records] if len(slots) == 2 else None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    sites = {
        directory.name: read_labels(directory)
        for directory in labelled_folders((args.corpus or unpacked_corpus()) / "lists")
    }
    site_by_page = [name for name, pages in sites.items() for _ in pages]
    index = PageIndex([Page(page) for pages in sites.values() for page, _ in pages])
    scores, other_site_count = [], 0
    for name, pages in sites.items():
        if not (expected := project_to_two_slots([record for _, label in pages for record in label["records"]])):
            continue
        try:
            rounds = list(Expansion(expected[:SEED_COUNT], index).iter_rounds())
        except UsageError:
            rounds = []
        found = [record for result in rounds for record in result.records]
        expected_new = set(map(values, expected)) - set(map(values, expected[:SEED_COUNT]))
        counts = overlap([values(record.row) for record in found], expected_new)
        scores.append((len(found), *prf(counts["right"], counts["predicted"], counts["expected"])[:2]))
        other_sites = Counter(site_by_page[record.page] for record in found if site_by_page[record.page] != name)
        other_site_count += other_sites.total()
        if args.verbose:
            print(
                name,
                dict(other_sites),
                *(round(score, 2) for score in scores[-1]),
                *sorted({reason for result in rounds for _, reason in result.rejections})[:2],
            )
    figures = {
        "sites": len(scores),
        "sites_with_records": sum(bool(count) for count, _, _ in scores),
        "precision": round(mean(precision for count, precision, _ in scores if count), 3),
        "recall": round(mean(recall for _, _, recall in scores), 3),
        "records_of_other_sites": other_site_count,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
