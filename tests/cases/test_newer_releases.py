"""A Volcano newer than we know: what is unknown passes, and what is wrong anywhere is still found."""

import pytest

from loadtests.objects import job, task
from tests.reviewing import Judge

ROLES = [task("chief"), task("worker")]


def findings(version, **spec):
    judged = Judge(volcano_version=version)("/jobs/validate", job(queue="default", **spec))
    return judged.refusals + judged.warnings


@pytest.mark.parametrize(
    "spec",
    [
        {"plugins": {"future": ["--flag"]}},
        {"plugins": {"svc": ["--inject-hosts-env=false"]}},
        {"plugins": {"env": ["--prefix", "VC_"]}},
        *(
            {"plugins": {"mpi": [*unknown, "--master=chief"]}, "tasks": ROLES}
            for unknown in (["--slots=2"], ["--slots", "2"], ["--slots", "-1"], ["--quiet"])
        ),
        {"policies": [{"event": "NodeLost", "action": "RestartJob"}]},
        {"policies": [{"event": "PodFailed", "action": "MigratePod"}]},
        {"policies": [{"exitCode": 3, "action": "MigratePod"}]},
    ],
)
def test_what_is_unknown_passes_only_on_a_newer_release(spec):
    assert findings((1, 15), **spec)
    assert findings((1, 16), **spec) == []


@pytest.mark.parametrize(
    ("spec", "says"),
    [
        (
            {"plugins": {"mpi": ["--quiet", "--master=chief", "--port=0"]}, "tasks": ROLES},
            "--port is read as 0",
        ),
        ({"plugins": {"mpi": ["--slots=2"]}, "tasks": ROLES}, "there is no master task"),
        ({"plugins": {"ssh": ["--ssh-port 22"]}}, "has a space"),
        ({"policies": [{"event": "PodFailed"}]}, '"" is none of'),
        ({"policies": [{"event": "PodFailed", "action": "SyncJob"}]}, '"SyncJob" is none of'),
        ({"policies": [{"event": "NodeLost", "action": "AbortJob"}] * 2}, "already handled"),
    ],
)
def test_known_faults_are_still_found(spec, says):
    (finding,) = findings((1, 16), **spec)
    assert says in finding
