import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from sempar import SemparError
from sempar.cli import serving
from sempar.web.server import listen


def test_it_serves_on_loopback_until_ctrl_c(sql_model, tmp_path):
    sql_model.save(tmp_path / "model")
    command = [sys.executable, "-m", "sempar", "serve", tmp_path / "model", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"SEMPAR_TOKEN": "sesame"}, **pipes) as server:
        try:
            address = server.stdout.readline().split()[2]
            assert address.startswith("http://127.0.0.1:")
            record = {"utterance": "a", "database": "shop", "candidates": ["SELECT 1"]}
            for token, status in {"wrong": 401, "sesame": 200}.items():
                headers = {"Authorization": f"Bearer {token}"}
                response = httpx.post(f"{address}/rerank", json=record, headers=headers, trust_env=False)
                assert response.status_code == status
        finally:
            server.send_signal(signal.SIGINT)
        _, errors = server.communicate()
    assert server.returncode == 0 and "no parser" in errors and "Traceback" not in errors


def test_a_busy_port_is_named(toy_folder):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SemparError, match=f"127.0.0.1:{port}: address already in use"):
            serving.serve(toy_folder, port=port)


def test_an_empty_token_does_not_leave_the_server_open(monkeypatch):
    monkeypatch.setenv("SEMPAR_TOKEN", "")
    with pytest.raises(SemparError, match="not empty"):
        serving.serve(Path("model"), port=0)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SemparError, match=r'pip install "\.\[serve\]"'):
        serving.serve(Path("model"), port=0)
