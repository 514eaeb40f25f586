import re
import shlex
import shutil
import subprocess

from tests.conftest import ROOT, require_dependency


def test_api_examples_run(mia):
    require_dependency(shutil.which("curl"), "needs curl on PATH")
    page = (ROOT / "docs" / "http-api.md").read_text(encoding="utf-8")
    commands = [
        shlex.split(line) for line in re.findall(r"(?m)^curl .*", page.replace("http://127.0.0.1:8080", mia.url))
    ]
    expected_fragments = ['"next":"/api/places?', "distance_km", '"done":true', '"street":"Lindenweg 4"', "", ""]
    for command, fragment in zip(commands, expected_fragments, strict=True):
        assert fragment in subprocess.check_output([*command, "--fail", "--silent", "--noproxy", "*"], encoding="utf-8")
    assert mia.get("/api/places", q="cafe", lat=91, lon=0).json["error"] in page
