import os
import subprocess
import sys
import time

import psutil
import pytest

from sempar import SemparError
from sempar.training.jobs import Job
from sempar.training.workers import run_all


def test_a_failure_stops_the_other_jobs():
    def fail():
        raise SemparError("no good")

    with pytest.raises(SemparError, match="no good"):
        run_all([Job(time.sleep, 600), Job(fail)], 2)


def test_a_killed_worker_is_reported():
    with pytest.raises(SemparError, match="killed"):
        run_all([Job(os._exit, 9), Job(int)], 2)


def test_workers_end_with_a_killed_parent_and_do_not_run_its_script_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\n"
        "from sempar.training.workers import run_all\n"
        "from sempar.training.jobs import Job\n"
        "wait = lambda: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(600))\n"
        "run_all([Job(wait), Job(wait)], 2)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        assert {worker.ppid() for worker in workers} == {parent.pid}
        parent.kill()
        parent.communicate(timeout=60)  # the pipes close only when the workers have gone


def test_a_worker_that_grows_is_replaced_without_a_warning(recwarn):
    def grow():
        sys.modules[f"kept {time.time()}"] = b"x" * 400_000_000
        time.sleep(1.1)  # loky weighs a worker at most once a second
        return os.getpid()

    assert len(set(run_all([Job(grow) for _ in range(6)], 2))) > 2
    assert not recwarn.list
