#!/usr/bin/env python3
"""How many of the labelled starts of events are found. docs/benchmarks.md defines the figures.

events.py [--corpus DIR] [--verbose] [--sample N]
"""

import argparse
import json
import random
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

from score import parse_seconds, read_labels, timed, unpacked_corpus

import mia
from mia.extraction.page import Page


def contains_time(text, start):
    """Whether the page prints the start's time anywhere, on a twelve-hour clock. Some labels' times it does not."""
    minutes = f":{start:%M}" if start.minute else "(?::00)?"
    clock = rf"(?<![\d:])0?{start.hour % 12 or 12}{minutes}(?: ?(?:-|to) ?[\d:]+)? ?{start:%p}"
    return bool(re.search(clock + "|noon" * (start.hour == 12), text.replace(".", ""), re.IGNORECASE))


def score_events(directory, verbose):
    """The figures, and the events of each page."""
    counts, everything = Counter(), {}
    for source, label in read_labels(directory):
        events, seconds = timed(lambda page: mia.extract(page, kind="event"), source)
        counts.update(seconds=seconds, parsing=parse_seconds(source))
        everything[label["page"]] = events
        starts = {(event["start"] or "")[:16] for event in events}
        for start in (event["start"] for event in label["events"]):
            day = any(found[:10] == start[:10] for found in starts)
            exact = start in starts or (day and start.endswith("T00:00"))  # midnight stands for no time
            found = exact or (
                start[:10] in starts and not contains_time(Page(source).text, datetime.fromisoformat(start))
            )
            counts.update(labelled=1, day=day, exact=exact, found=found)
            if verbose and not exact:
                near = sorted(each for each in starts if each[5:10] == start[5:10])
                print(label["page"], start, "time not printed" if found else "missed", near)
    shares = {name: counts[name] / counts["labelled"] for name in ("found", "exact", "day")}
    cost = counts["seconds"] / counts["parsing"]
    return {
        "labelled": counts["labelled"],
        **shares,
        "returned": sum(map(len, everything.values())),
        "over_parse": cost,
    }, everything


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    parser.add_argument("--verbose", action="store_true", help="a line for each start that is not found exactly")
    parser.add_argument(
        "--sample", type=int, default=0, metavar="N", help="print N events of each page, to be read for precision"
    )
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    mia.extract("<p>5 June 2027, 1 Main Street, Springfield, IL 62701", kind="event")  # loads the rules
    figures, events = score_events((args.corpus or unpacked_corpus()) / "events", args.verbose)
    chance = random.Random(args.seed)
    for page, found in sorted(events.items()):
        for event in chance.sample(found, min(args.sample, len(found))):
            print(page, *(event[slot] for slot in ("start", "end", "title", "venue", "street")), sep=" | ")
    print(json.dumps({key: round(value, 3) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
