"""That the load tests and the benchmark run, and judge what they should. No figure of speed is asserted."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

from loadtests import locustfiles, objects
from loadtests.bench.results import Table
from loadtests.sandbox.cluster import Sandbox


def run(module, *arguments):
    command = [sys.executable, "-m", module, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


@pytest.mark.api_server
def test_both_scenarios_pass_with_a_master_and_workers(tmp_path):
    ended = run("loadtests.locustfiles", f"--out={tmp_path}", "--run-time=2s", "--users=6")
    assert ended.returncode == 0, ended.stderr
    assert "/jobs/validate (Job)" in (tmp_path / "direct.html").read_text()
    assert "PodGroup" in (tmp_path / "through_api.html").read_text()


@pytest.mark.api_server
def test_a_wrong_verdict_fails_the_load_test_and_it_removes_only_what_it_made(tmp_path):
    scenario = Path(locustfiles.__file__).with_name("through_api.py")
    with Sandbox() as sandbox:
        flags = (
            f"-f={scenario}",
            "--headless",
            f"--kubeconfig={sandbox.kubeconfig}",
            f"--csv={tmp_path}/run",
        )
        # No webhook is there to refuse the bad Jobs.
        assert (
            run("locust", *flags, "--place=load", "--users=4", "--spawn-rate=4", "--run-time=5s").returncode
            == 1
        )
        failures = list(csv.DictReader((tmp_path / "run_failures.csv").read_text().splitlines()))
        assert failures
        assert all("should have been refused" in failure["Error"] for failure in failures)
        assert sandbox.api.get(objects.queue("load")).status == 404
        assert sandbox.api.request("GET", "/api/v1/namespaces/load").body["status"]["phase"] == "Terminating"

        sandbox.create_namespace("taken")
        # The run time includes the set-up, which a busy machine must have time to finish.
        assert run("locust", *flags, "--place=taken", "--run-time=15s").returncode == 2
        assert sandbox.api.request("GET", "/api/v1/namespaces/taken").body["status"]["phase"] == "Active"


@pytest.mark.api_server
@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")
def test_the_benchmark_measures_every_path(tmp_path):
    ended = run("loadtests.bench", "--smoke", "--part=paths", f"--out={tmp_path}")
    assert ended.returncode == 0, ended.stderr
    # Each of the 11 paths has a row of speed and one of latency, and two of them have two more.
    assert (tmp_path / "bench.md").read_text().count("| /") == 26
    assert "/hypernodes/validate" in (tmp_path / "reviews.svg").read_text()


def test_a_table_gives_medians_with_their_spread_and_ratios_by_round():
    table = Table("Speed", "path")
    table.rows["a"]["ours"] = [3000, 1000, 2000.4]
    table.add_ratio("a", "ratio", [3, 1, 2], [2, 1, 1])
    assert (
        table.markdown().splitlines()[-1]
        == "| a | 2,000 (1,000\N{EN DASH}3,000) | 1.50 (1.00\N{EN DASH}2.00) |"
    )
