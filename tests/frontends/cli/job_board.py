"""The job board that docs/wrappers.md describes, on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TITLES = ("Baker", "Night Porter", "Bus Driver", "Gardener", "Ferry Hand", "Cook", "Tailor", "Roofer", "Nurse")
TOWNS = ("Koblenz", "Koblenz", "Mainz", "Mainz", "Trier", "Trier", "Worms", "Worms", "Bonn")
NAMES = ("A. Reed", "B. Moss", "C. Fern")
JOBS = [
    {
        "town": town,
        "title": title,
        "pay": f"{17 - 2 * n % 5} EUR",
        "hours": f"{20 + 5 * n} a week",
        "contact": NAMES[n % 3],
    }
    for n, (town, title) in enumerate(zip(TOWNS, TITLES, strict=True))
]


def build_next_link(number):
    return f'<a href="/jobs?page={number + 1}">Next</a>' if number < 3 else ""


def build_board_pages(pager=build_next_link):
    """Path -> page. Each list page has three jobs."""
    pages = {}
    for number in (1, 2, 3):
        groups = {}
        for index in range(3 * number - 3, 3 * number):
            row = '<li><a class="job" href="/jobs/{0}">{title}</a> <b>{pay}</b> '
            row += '<small><a href="/votes/{0}">2</a></small></li>'
            groups.setdefault(JOBS[index]["town"], []).append(row.format(index + 1, **JOBS[index]))
        lists = "".join(f"<h2>{town}</h2><ul>{''.join(rows)}</ul>" for town, rows in groups.items())
        pages[f"/jobs?page={number}"] = f"<h1>Jobs</h1>{lists}<div>{pager(number)}</div>"
    for number, job in enumerate(JOBS, 1):
        page = "<h1>{title}</h1><dl><dt>Hours</dt><dd>{hours}</dd><dt>Contact</dt><dd>{contact}</dd></dl>"
        pages[f"/jobs/{number}"] = page.format(**job)
    return pages | {"/jobs": pages["/jobs?page=1"]}


@contextmanager
def serve_pages(pages):
    """Yield the base URL and the list of requested paths. `pages` may change meanwhile."""
    requested_paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requested_paths
        server.shutdown()
