"""Volcano's own examples, under its own CRDs."""

import pytest

from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.crds import read_manifests

pytestmark = pytest.mark.api_server


def test_every_example_is_admitted_but_the_invalid_ones(volcano_data):
    files = sorted((volcano_data / "examples").glob("*.yaml"))
    documents = [(path.name, obj) for path in files for obj in read_manifests(path)]
    documents = [(name, obj) for name, obj in documents if "volcano.sh/" in obj["apiVersion"]]
    with Sandbox(crds=volcano_data / "crds") as sandbox, sandbox.serving():
        refused = {}
        for name, obj in sorted(documents, key=lambda document: document[1]["kind"] != "Queue"):
            obj["metadata"]["namespace"] = "default"
            wanted = obj["spec"].get("queue", "default")
            if (
                sandbox.api.request("GET", f"/apis/scheduling.volcano.sh/v1beta1/queues/{wanted}").status
                == 404
            ):
                sandbox.create_queue(wanted)
            answer = sandbox.api.create(obj, dry_run=obj["kind"] != "Queue")
            if not answer.ok:
                refused[name] = answer.message
    invalid = [path.name for path in files if path.name.startswith("invalid_")]
    assert (list(refused), len(invalid)) == (invalid, 3), refused
    assert all("denied the request" in message for message in refused.values())
