"""Invented pages, and a task that performs the action that a page names."""

import os
import signal
import time
from pathlib import Path

from mia.extraction.results import ExtractionResult, SiteWrapper
from mia.frontends.batch.checkpoint import InputPosition, add_positions
from mia.frontends.batch.tasks import PageOutcome
from mia.frontends.io.page_loader import PageLoader
from mia.search.finds import Document


def build_contact_page(number):
    return f"<h1>Bakery {number}</h1><p>{number} Elm Street<br>Springfield, IL 62701</p><p>Phone: (217) 555-0142</p>"


def write_contact_pages(directory, count):
    directory.mkdir(exist_ok=True)
    for number in range(1, count + 1):
        (directory / f"{number:04}.html").write_text(build_contact_page(number))
    return directory


def build_positioned_pages(bodies):
    documents = (Document(f"https://example.org/{index}", body.encode()) for index, body in enumerate(bodies))
    return add_positions(PageLoader().load_entries(documents), InputPosition())


class ScriptedTask:
    """Each page "learns" a wrapper, and its row has the count of wrappers that it received."""

    columns = ("url", "known")

    def process_page(self, document, learned_wrappers):
        action, _, marker = document.body.decode().partition(" ")
        if action == "raise":
            raise RuntimeError("odd page")
        if action == "freeze":
            time.sleep(600)
        if action == "die" and not (marker and Path(marker).exists()):
            if marker:
                Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        result = ExtractionResult(learned=(SiteWrapper("example.org", document.url, "{}"),))
        return PageOutcome(document.url, rows=({"url": document.url, "known": len(learned_wrappers)},), result=result)
