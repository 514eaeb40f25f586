"""A fictional site on loopback: pharmacies in Koblenz, and pages for the studio."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NORTH, SOUTH = (50.3700, 7.5900), (50.3400, 7.5900)
SPECIAL_CHARACTERS_NAME = '=Apotheke <3 $5 & "Söhne"'
STREETS = "Ahorn Birken Buchen Eichen Erlen Eschen Fichten Kastanien Kiefern Linden Pappel Tannen Ulmen Weiden".split()  # noqa: SIM905
NAMES = [SPECIAL_CHARACTERS_NAME, *(f"{tree}-Apotheke" for tree in STREETS[1:])]
"""From north to south, evenly spaced."""
ALWAYS_OPEN, NEVER_OPEN = NAMES[1], NAMES[2]
TILE = b'<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256"/>'


def build_pharmacy(index, name):
    latitude = NORTH[0] + (SOUTH[0] - NORTH[0]) * index / (len(NAMES) - 1)
    address = {"streetAddress": f"{STREETS[index]}weg {index + 1}", "postalCode": "56068", "addressLocality": "Koblenz"}
    hours = {ALWAYS_OPEN: "Mo-Su 00:00-24:00", NEVER_OPEN: "Mo 03:00-03:01"}.get(name)
    return {
        "@context": "https://schema.org",
        "@type": "Pharmacy",
        "name": name,
        "address": address | {"@type": "PostalAddress", "addressCountry": "DE"},
        "geo": {"@type": "GeoCoordinates", "latitude": round(latitude, 5), "longitude": NORTH[1]},
        "telephone": f"+49 261 5550{index + 10}",
    } | ({"openingHours": hours} if hours else {})


def render_home_page():
    data = json.dumps([build_pharmacy(*entry) for entry in enumerate(NAMES)]).replace("<", "\\u003c")
    return (
        f'<html lang="de"><title>Apotheken</title><script type="application/ld+json">{data}</script><h1>Apotheken</h1>'
    )


def render_branch(name, street, css="branch"):
    return (
        f'<li class="{css}"><h3 class="name"><a href="/b/{name.split()[0].lower()}">{name}</a></h3>'
        f'<p>{street}<br>56068 Koblenz</p><span class="phone">Tel. 0261 555{len(name)}{len(street)}</span></li>'
    )


def render_branch_list(*names):
    """Render a list with an advertisement row, on a page that tries to run scripts and load resources."""
    rows = [
        render_branch(name, f"{tree}allee {number + 3}")
        for number, (name, tree) in enumerate(zip(names, STREETS, strict=False))
    ]
    rows.insert(2, render_branch("Werbung Extra", "Reklameweg 9", "branch sponsored"))
    return f"""<html><head><title>Filialen</title><link rel="stylesheet" href="/loaded/sheet">
    <meta http-equiv="refresh" content="0;url=/loaded/refresh"><script src="/loaded/script"></script>
    <style>@import "/loaded/import"; body {{ background: url(/loaded/background) }} .later {{ display: none }}</style>
    </head><body onload="top.ran = true"><script>top.ran = true</script><h1>Unsere Filialen</h1>
    <img src="/loaded/image" alt="Logo" onerror="top.ran = true"><iframe src="/loaded/frame"></iframe>
    <p class="later">Shown by a script</p><ul>{"".join(rows)}</ul></body></html>"""


BAKERS = ("Korn & Kruste", "Mehlwerk am Markt", "Ofenfrisch", "Brezelstube Rhein", "Teigzeit")
PAGES = {
    "/": render_home_page(),
    "/filialen/1": render_branch_list(*BAKERS),
    "/filialen/2": render_branch_list("Laibspeise", "Krumenkiste", "Hefehaus Mosel"),
}


@contextmanager
def serve_site():
    """Yield the site's URL and the list of received requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers.get("Referer")))
            is_tile = self.path.startswith("/tiles/")
            body = TILE if is_tile else PAGES.get(self.path, "").encode()
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "image/svg+xml" if is_tile else "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()
