"""An end-to-end query on real input: every place near Chicago, from the corpus's pages, through the agents.

python benchmarks/chicago.py CORPUS
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from score import same_address


def compute_recall(rows, corpus):
    """Return the share of the distinct labelled addresses in Chicago that `rows` contains."""
    labels = [json.loads(line) for file in corpus.glob("places/*/labels.jsonl") for line in file.open(encoding="utf-8")]
    distinct = []
    for place in (place for label in labels for place in label["places"]):
        if place.get("city", "").lower() == "chicago" and not any(same_address(place, other) for other in distinct):
            distinct.append(place)
    return sum(any(same_address(row, place) for row in rows) for place in distinct) / len(distinct)


def main(corpus):
    command = [sys.executable, "-m", "mia", "ask", "anything", "--near", "Chicago, IL", "--radius", "40"]
    with tempfile.TemporaryDirectory() as cache:
        for state in ("first run, nothing cached", "later run"):
            with tempfile.TemporaryDirectory() as home:
                start, environment = time.perf_counter(), os.environ | {"MIA_HOME": home, "MIA_CACHE": cache}
                output = subprocess.run([*command, "--source", corpus / "places"], env=environment, stdout=-1).stdout
            seconds, rows = time.perf_counter() - start, list(map(json.loads, output.splitlines()))
            positions = len({(row["lat"], row["lon"]) for row in rows})
            print(f"{state}: {seconds:.1f} s, {len(rows)} places at {positions} positions", end=", ")
            print(f"{compute_recall(rows, corpus):.1%} of the labelled ones")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
