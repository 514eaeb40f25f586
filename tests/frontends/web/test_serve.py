import re
import signal
import socket

import pytest

from mia.config.settings import load_settings
from mia.frontends.cli.commands.serve import _print_instructions
from mia.frontends.web.server import open_listener
from tests.frontends.web.server_process import start_server


def test_demo_prints_sample_results_and_exits_on_sigint(tmp_path):
    with start_server(tmp_path, "--demo") as server:
        sample = server.stdout_text.partition("Open http://127.0.0.1:")[0]
        assert len(re.findall(r"(?m)^ +.*\d+ k?m .*Koblenz", sample)) >= 3
        assert "invented" in sample
        with server.open("GET", "/api/events", q="pharmacy", near="Koblenz", follow="true") as stream:
            assert b"invented" in stream.readline()
            server.process.send_signal(signal.SIGINT)
            assert server.process.wait(60) == 0
    assert server.errors == ""


def test_server_requires_token_and_exits_on_sigterm(tmp_path):
    with start_server(tmp_path, "--token") as server:
        assert server.get("/health").status == 401
        assert server.get("/health", token=server.url.partition("token=")[2]).status == 200
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert server.errors == ""


def test_port_in_use_prints_one_line_error(run_mia):
    with socket.create_server(("127.0.0.1", 0)) as used_socket:
        port = used_socket.getsockname()[1]
        result = run_mia("serve", "--port", port)
    assert (result.returncode, result.stderr) == (1, f"mia: port {port} is in use; choose another with --port\n")


def test_phone_option_rejects_loopback_host(run_mia):
    result = run_mia("serve", "--phone", "--host", "127.0.0.1", "--port", 0)
    assert (result.returncode, "a phone cannot reach" in result.stderr) == (2, True)


@pytest.mark.parametrize("phone", [True, False])
def test_connection_instructions_for_remote_clients(capsys, monkeypatch, phone):
    monkeypatch.setattr("mia.frontends.web.server.list_lan_addresses", lambda: ["192.0.2.7"])
    with open_listener(load_settings(web={"port": 0, "host": "0.0.0.0"}), tls=phone) as listener:
        _print_instructions(listener, phone, "How to pair")
    stdout_text, stderr_text = capsys.readouterr()
    assert re.search(rf"Open http{'s' * phone}://192\.0\.2\.7:\d+/\?token={listener.token}\n", stdout_text)
    assert "How to pair" in stdout_text
    assert ("█" in stdout_text, "SHA-256" in stdout_text, "Without TLS" in stderr_text) == (phone, phone, not phone)
