"""The server sizes pods by the version that the API server reports."""

import pytest

from loadtests.objects import job, task, template
from loadtests.sandbox.cluster import Sandbox

pytestmark = pytest.mark.api_server


@pytest.mark.parametrize(("version", "keeps_them"), [("1.33", False), ("1.34", True)])
def test_pod_level_resources_count_only_where_the_cluster_keeps_them(version, keeps_them):
    large = template(resources={"requests": {"cpu": "8"}})
    # The controller of Volcano 1.13 doesn't count them either, when it sizes a PodGroup.
    with Sandbox("1.34", [f"--emulated-version={version}"]) as sandbox:
        sandbox.create_queue("small", capability={"cpu": "4"})
        with sandbox.serving("--volcano-version=1.13"):
            answer = sandbox.api.create(job(queue="small", tasks=[task(template=large)]))
        pod = sandbox.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, **large})
    assert ("resources" in pod.checked()["spec"]) is keeps_them
    assert any(warning.endswith("[fits-queue]") for warning in answer.warnings) is keeps_them
