"""Which scheduler the pods of a Job without one get from a resource group, and what `check` says of it."""

import json
import subprocess
import sys

import pytest

from loadtests.objects import job, task, template
from loadtests.sandbox.processes import wait_for
from tests.builders import RESOURCE_GROUP
from tests.with_volcano.harness import NEW, OLD, Volcano

pytestmark = pytest.mark.peers

GROUPS = "resourceGroups: [{resourceGroup: ml, schedulerName: volcano}]"


@pytest.mark.parametrize("version", [NEW, OLD])
def test_check_reports_a_missing_scheduler_only_if_no_resource_group_supplies_it(tmp_path, version):
    (tmp_path / "admission.conf").write_text(GROUPS)
    flag = f"--admission-conf={tmp_path / 'admission.conf'}"
    with Volcano(version, flag) as volcano:
        volcano.add_node()
        # Only pods are hooked, so the Jobs get no defaults.
        only_pods = volcano.hooked(volcano.webhook.port, ["/pods/mutate"], components=["pods-mutate"])
        with volcano.unhooked(), only_pods:
            steered, stray = job_in("ml"), job_in("other")
            assert scheduler_of_its_pod(volcano, steered) == "volcano"
            assert scheduler_of_its_pod(volcano, stray) == "default-scheduler"
            wait_for(lambda: volcano.pods(steered)[0]["spec"].get("nodeName"), "the pod to be bound")
            assert "job-damaged" not in checked(volcano.api.get(steered).checked(), flag)
            assert "job-damaged: Job other: spec.schedulerName" in checked(
                volcano.api.get(stray).checked(), flag
            )


def job_in(resource_group):
    pod = template() | {"metadata": {"annotations": {RESOURCE_GROUP: resource_group}}}
    return job(resource_group, queue="default", tasks=[task(template=pod)])


def scheduler_of_its_pod(volcano, new_job):
    volcano.create(new_job)
    (pod,) = wait_for(lambda: volcano.pods(new_job), "its pod")
    return pod["spec"]["schedulerName"]


def checked(stored, flag):
    command = [sys.executable, "-m", "admission", "check", "-", flag]
    return subprocess.run(
        command, input=json.dumps(stored), capture_output=True, text=True, check=True
    ).stdout
