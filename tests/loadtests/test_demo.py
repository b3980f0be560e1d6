import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from loadtests.sandbox.processes import wait_for

pytestmark = pytest.mark.api_server

DEMO = [sys.executable, "-u", "-m", "admission", "demo", "--pods=100", "--in-flight=20", "--keep"]


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("after", "stop", "status"),
    [
        ("Ctrl-C stops it", signal.SIGINT, 0),
        ("1. A Job", signal.SIGINT, 130),
        ("1. A Job", signal.SIGKILL, -9),
    ],
)
def test_the_demo_leaves_no_process_behind(tmp_path, after, stop, status):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with (
        subprocess.Popen(DEMO, env=os.environ | {"TMPDIR": str(tmp_path), "COLUMNS": "120"}, **pipes) as demo,
        ExitStack() as stack,
    ):
        stack.callback(demo.kill)
        shown = ""
        while after not in shown and (line := demo.stdout.readline()):
            shown += line
        children = psutil.Process(demo.pid).children(recursive=True)
        assert {"etcd", "kube-apiserver"} <= {child.name() for child in children}, shown
        demo.send_signal(stop)
        shown += demo.communicate(timeout=60)[0]
    assert (demo.returncode, "Traceback" in shown) == (status, False), shown
    wait_for(lambda: not any(map(alive, children)), "the sandbox's processes to end")
    if status == 0:
        assert 'did you mean "research"?' in shown
        assert "export KUBECONFIG=" in shown
        assert ("borrows 4" in shown, "fits-queue" in shown) == (True, True)
        assert not list(tmp_path.iterdir())
