"""What job-damaged says of a Job whose pods a resource group steers."""

import pytest

from admission.judge.objects import Judge
from admission.settings import Settings
from admission.volcano import resource_groups
from loadtests.objects import job, task, template
from tests.builders import RESOURCE_GROUP
from tests.rules.update_examples import updated


@pytest.mark.parametrize(
    ("setting", "members", "is_reported"),
    [
        ("schedulerName: volcano", ["ml", "ml"], False),
        ("schedulerName: volcano", ["ml", "other"], True),
        ("labels: {pool: ml}", ["ml", "ml"], True),
    ],
)
def test_a_job_needs_no_scheduler_if_a_resource_group_gives_every_pod_one(setting, members, is_reported):
    groups = resource_groups.parse(f"resourceGroups: [{{resourceGroup: ml, {setting}}}]".encode())
    judge = Judge(Settings(resource_groups=groups), complete=True)
    tasks = [
        task(f"task-{index}", template=template() | {"metadata": {"annotations": {RESOURCE_GROUP: group}}})
        for index, group in enumerate(members)
    ]
    stored = updated(job(schedulerName="", minAvailable=2, tasks=tasks), generation=1)
    paths = [entry.finding.path for entry in judge.stored(stored) if entry.rule == "job-damaged"]
    # A Job that needs a repair is told of its missing minimums too.
    assert paths[-1:] == (["spec.schedulerName"] if is_reported else [])
