#!/usr/bin/env python3
"""Time `mia extract` as a whole process: one page, then many on one core and on two, then a tenth as many.

    batch.py DIRECTORY [--pages N]

DIRECTORY holds saved pages, such as the corpus's `places`. They are packed into a WARC file, repeated as needed.
Each run is pinned to as many cores as it has jobs, so this needs Linux. The last line is one JSON object of figures.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from mia.frontends.batch.checkpoint import InputPosition, add_positions
from mia.frontends.io.page_loader import PageLoader, list_inputs


class ResourceUsage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest process."""


def write_warc(path, files, count):
    with path.open("wb") as warc_file:
        writer = WARCWriter(warc_file, gzip=True)
        for number, file in enumerate(islice(cycle(files), count)):
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
            body = io.BytesIO(file.read_bytes())
            url = f"https://site-{number}.example/"
            writer.write_record(writer.create_warc_record(url, "response", payload=body, http_headers=headers))
    return path


def time_extract(source, output, jobs):
    cores = sorted(os.sched_getaffinity(0))[:jobs]
    command = [sys.executable, "-m", "mia", "extract", source, "-o", output, "--jobs", str(jobs)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, cores))
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"mia extract {source} failed")
    return ResourceUsage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_input_cpu_seconds(warc):
    """What the main process spends on taking pages from the archive, however many workers there are."""
    start = time.process_time()
    for _ in add_positions(PageLoader().load_entries(list_inputs([str(warc)])), InputPosition()):
        pass
    return time.process_time() - start


def measure_batch(files, count, scratch_directory):
    median_page = sorted(files, key=lambda file: file.stat().st_size)[len(files) // 2]
    single_page_runs = [time_extract(median_page, scratch_directory / "page.jsonl", 1) for _ in range(5)]
    warc = write_warc(scratch_directory / "all.warc.gz", files, count)
    one_core, two_cores = (time_extract(warc, scratch_directory / f"{jobs}.jsonl", jobs) for jobs in (1, 2))
    tenth = time_extract(
        write_warc(scratch_directory / "tenth.warc.gz", files, count // 10), scratch_directory / "tenth.jsonl", 2
    )
    return {
        "one_page_wall_s": median(usage_of_run.wall_s for usage_of_run in single_page_runs),
        "one_page_cpu_s": median(usage_of_run.cpu_s for usage_of_run in single_page_runs),
        "pages": count,
        "mean_page_kb": sum(file.stat().st_size for file in files) / len(files) / 1024,
        "cpu_ms_a_page": 1000 * one_core.cpu_s / count,
        "reading_cpu_ms_a_page": 1000 * measure_input_cpu_seconds(warc) / count,
        "pages_a_second_one_core": count / one_core.wall_s,
        "pages_a_second_two_cores": count / two_cores.wall_s,
        "speedup": one_core.wall_s / two_cores.wall_s,
        "same_output": (scratch_directory / "1.jsonl").read_bytes() == (scratch_directory / "2.jsonl").read_bytes(),
        "peak_mb": two_cores.peak_mb,
        "peak_mb_at_a_tenth": tenth.peak_mb,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--pages", type=int, default=1000)
    arguments = parser.parse_args()
    files = sorted(arguments.directory.rglob("*.html")) or sys.exit(f"no pages in {arguments.directory}")
    with tempfile.TemporaryDirectory() as scratch_directory:
        metrics = measure_batch(files, arguments.pages, Path(scratch_directory))
    print(json.dumps({name: round(value, 3) if isinstance(value, float) else value for name, value in metrics.items()}))


if __name__ == "__main__":
    main()
