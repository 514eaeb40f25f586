"""Counts, across processes, how often each page is sent to a worker, decoded and parsed."""

import os
from collections import Counter
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from mia.agents.workers.process_pool import ProcessPool
from mia.extraction import page as page_module


class PageCounters:
    """Only pages that contain `marker` are counted."""

    def __init__(self, log_path, marker):
        self._log_path = log_path
        self._marker = marker
        self._main_pid = os.getpid()
        log_path.touch()

    @contextmanager
    def instrument_all_processes(self):
        submit = ProcessPool.submit

        def submit_instrumented(pool, function, *args):
            return submit(pool, self._run_instrumented_task, function, *args)

        with self._instrument_process(), patch.object(ProcessPool, "submit", submit_instrumented):
            yield

    def pop_counts(self):
        """Return and reset the count of each event, such as "worker parse" or "main decode"."""
        counts = Counter(self._log_path.read_text().splitlines())
        self._log_path.write_text("")
        return dict(counts)

    def _run_instrumented_task(self, function, *args):
        for job in args:
            self._log_event("transfer", job.page.document.body)
        with self._instrument_process():
            return function(*args)

    @contextmanager
    def _instrument_process(self):
        with (
            patch.object(page_module, "parse_html", partial(self._log_call, "parse", page_module.parse_html)),
            patch.object(
                page_module, "html_to_unicode", partial(self._log_call, "decode", page_module.html_to_unicode)
            ),
        ):
            yield

    def _log_call(self, event, function, *args, **kwargs):
        self._log_event(event, args[-1])
        return function(*args, **kwargs)

    def _log_event(self, event, body):
        if self._marker.encode() in body:
            process_name = "main" if os.getpid() == self._main_pid else "worker"
            with self._log_path.open("a") as log:
                log.write(f"{process_name} {event}\n")
