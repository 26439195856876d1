import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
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


def test_ctrl_c_at_a_terminal_lets_the_query_in_hand_finish(sql_model, tmp_path):
    """A terminal signals the whole group of processes."""
    sql_model.save(tmp_path / "model")
    command = [sys.executable, "-m", "sempar", "serve", tmp_path / "model", "--port", "0"]
    slow = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000000) SELECT max(i) FROM n"
    )
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as server,
        httpx.Client(base_url=server.stdout.readline().split()[2], trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(1) as pool,
    ):

        def fails(program):
            record = {"utterance": "a", "database": "shop", "candidates": [program]}
            return client.post("/rerank", json=record).json()["candidates"][0]["features"]["execution_fails"]

        try:
            assert not fails("SELECT 1")
            (worker,) = psutil.Process(server.pid).children()
            idle, failed = worker.cpu_times().user, pool.submit(fails, slow)
            while worker.cpu_times().user < idle + 0.02 and not failed.done():
                time.sleep(0.005)
        finally:
            os.killpg(server.pid, signal.SIGINT)
        assert not failed.result()
    assert server.returncode == 0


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
