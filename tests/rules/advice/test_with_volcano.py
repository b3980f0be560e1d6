"""Advice that only Volcano's real controller and scheduler can show to be true."""

import pytest

from loadtests.objects import job, task
from loadtests.sandbox.processes import wait_for
from tests.rules.advice.job_rows import USE, counts, finish
from tests.rules.advice.rows import follow
from tests.rules.job_examples import after
from tests.with_volcano.harness import NEW, Volcano

pytestmark = pytest.mark.peers


def test_each_advised_minimum_lets_a_job_with_depends_on_start():
    rows = [
        finish(job(minAvailable=0, tasks=[task("first"), after("second", "first")]), USE),
        finish(job(tasks=[task("first", 2), after("second", "first")]), USE),
        counts(job(minAvailable=-1, tasks=[task("first", 2), after("second", "first")]), USE),
    ]
    with Volcano(NEW) as volcano:
        volcano.add_node()
        jobs = []
        for index, outcome in enumerate(outcome for row in rows for outcome in follow(row)):
            answer = volcano.api.create(outcome.obj | {"metadata": {"name": f"advised-{index}"}})
            assert not answer.warnings
            jobs.append((answer.checked(), outcome.obj["spec"]["tasks"][0]["replicas"]))
        for obj, first in jobs:
            wait_for(
                lambda obj=obj, first=first: len(volcano.scheduled(obj)) == first, "the first task's pods"
            )
            for pod in volcano.scheduled(obj):
                volcano.set_phase(pod, "Running")
        for obj, first in jobs:
            wait_for(
                lambda obj=obj, first=first: len(volcano.scheduled(obj)) > first, "the second task's pod"
            )
