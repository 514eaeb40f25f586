import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile(
    "quick", max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# A shell's background job ignores SIGINT, and the child processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def require_dependency(found, why):
    """Skip for want of an outside part, except in CI, which must have them all."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    return found


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own data directory."""
    monkeypatch.setenv("MIA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session", autouse=True)
def _isolate_session_directories(tmp_path_factory):
    """Fixtures that outlive one test stay out of the user's directories too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIA_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("MIA_CACHE", os.environ.get("MIA_CACHE", str(ROOT / "build" / "cache")))
        yield


@pytest.fixture(scope="session")
def corpus():
    """The directory of labelled real pages."""
    archive = ROOT.parent / "shared" / "corpus.tar.xz"
    require_dependency(archive.exists(), "needs the labelled pages in ../shared/corpus.tar.xz")
    directory = ROOT / "build" / f"corpus-{archive.stat().st_size}"
    if not directory.exists():
        partial = ROOT / "build" / f"unpacking-{os.getpid()}"
        with tarfile.open(archive) as tar:
            tar.extractall(partial, filter="data")
        if not directory.exists():
            (partial / "corpus").rename(directory)
        shutil.rmtree(partial)
    return directory


@pytest.fixture(scope="session")
def score(corpus):
    """`score("lists")` gives the figures that benchmarks/score.py prints last."""

    def run(task, *options):
        command = [sys.executable, ROOT / "benchmarks" / "score.py", task, "--corpus", corpus, *options]
        return json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1])

    return run


@pytest.fixture(scope="session")
def score_open_web():
    """`score_open_web("businesses")` gives the figures of that task on the pages that no pattern selected."""
    script = ROOT.parent / "shared" / "bench" / "score_open_web.py"
    require_dependency(script.exists(), "needs ../shared/bench/score_open_web.py and its pages")

    def run(task):
        output = subprocess.run([sys.executable, script, task], capture_output=True, text=True, check=True).stdout
        return json.loads(output.splitlines()[-1])

    return run


@pytest.fixture(scope="session")
def chromium():
    """The path of the browser."""
    return require_dependency(shutil.which("chromium") or shutil.which("chromium-browser"), "needs Chromium on PATH")


@pytest.fixture(scope="session")
def prosody_program():
    return require_dependency(shutil.which("prosody"), "needs Prosody on PATH")


@pytest.fixture
def run_mia():
    """`run_mia("extract", path)` runs the command as its own process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "mia", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=180, check=False, **options)

    return run
