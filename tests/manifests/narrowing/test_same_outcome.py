"""That narrowing changes no outcome on a real API server, but for the one warning that the manual names."""

import os
from collections import Counter
from contextlib import contextmanager
from itertools import groupby

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from tests import builders
from tests.differential.generators.dice import Dice
from tests.manifests.narrowing import calls
from tests.production.support import Server

pytestmark = pytest.mark.api_server

SEED = os.environ.get("VC_ADMISSION_NARROWING_SEED", "1")
OBJECTS_OF_EACH_GENERATOR, PODS = 10, 200
QUEUE_STATES = {"open": "Open", "closed": "Closed"}
GROUPS = {f"in-{queue}": queue for queue in (*QUEUE_STATES, "absent")}
RESOURCE_GROUPS = b"resourceGroups: [{resourceGroup: claimed, schedulerName: volcano, labels: {pool: a}}]"
NARROWED_PATHS = {
    "Job": ("/jobs/mutate", "/jobs/validate"),
    "Queue": ("/queues/mutate", "/queues/validate"),
    **{
        kind: (f"/{kind.lower()}s/validate",)
        for kind in ("CronJob", "JobFlow", "JobTemplate", "HyperNode", "Pod")
    },
}


@contextmanager
def cluster(crds, *flags):
    with Sandbox(crds=crds) as sandbox:
        for name, state in QUEUE_STATES.items():
            sandbox.create_queue(name, state)
        for name, queue in GROUPS.items():
            sandbox.api.create(objects.pod_group(name, queue=queue)).checked()
        yield (
            sandbox,
            (
                f"--admission-conf={sandbox.write('admission.conf', RESOURCE_GROUPS)}",
                "--feature-gates=SchedulingGatesQueueAdmission=true",
                "--cache-wait=0s",
                *flags,
            ),
        )


def seeded_calls(sandbox, dice):
    """Store a population with no webhook in the way, and give the calls to make."""
    served = [obj for obj in calls.population(dice, OBJECTS_OF_EACH_GENERATOR) if is_served(sandbox, obj)]
    # A strict CRD refuses some of them.
    stored = [answer.body for answer in map(sandbox.api.create, served) if answer.ok]
    made = [calls.create(calls.pod(dice, QUEUE_STATES, GROUPS)) for _ in range(PODS)]
    for _, group in groupby(sorted(stored, key=lambda obj: obj["kind"]), lambda obj: obj["kind"]):
        of_kind = list(group)
        made += [call for obj in of_kind for call in calls.about(dice, obj, of_kind)]
    return made


def is_served(sandbox, obj):
    resources = sandbox.api.request("GET", f"/apis/{obj['apiVersion']}").body.get("resources", ())
    return any(resource["kind"] == obj["kind"] for resource in resources)


def outcome(answer):
    """What the caller gets, without what differs from one call to the next."""
    if not answer.ok:
        # The API server's own validation lists its findings in any order.
        return answer.status, answer.message if "webhook" in answer.message else "", answer.warnings
    varying = ("uid", "creationTimestamp", "deletionTimestamp", "managedFields")
    metadata = {name: value for name, value in answer.body["metadata"].items() if name not in varying}
    obj = answer.body | {"metadata": metadata}
    if obj["kind"] == "Pod":
        # A gated pod's status has the time.
        del obj["status"]
    return answer.status, obj, answer.warnings


def send_all(sandbox, server, made, components):
    """The calls' outcomes behind these components' hooks, and the number of reviews of each path."""

    def reviews():
        paths = (path for of_kind in NARROWED_PATHS.values() for path in of_kind)
        return Counter({path: server.metric("reviews_total", path=path) for path in paths})

    before = reviews()
    with sandbox.hooked(server.port, components=components):
        return [outcome(call.send(sandbox.api)) for call in made], reviews() - before


def without_the_lost_warning(call, result):
    annotations = call.obj["metadata"].get("annotations", {})
    if call.obj["kind"] != "Pod" or not annotations.get(builders.GROUP_NAME):
        return result
    status, body, warnings = result
    return status, body, [warning for warning in warnings if not warning.endswith("[pod-queue-open]")]


@pytest.mark.parametrize(
    ("crds", "version", "components"),
    [
        (None, "1.15", calls.WITH_POD_HOOK),
        ("crds", "1.15", calls.WITH_POD_HOOK),
        ("crds-1.8.2", "1.8", ["narrow/updates"]),
    ],
)
def test_no_skipped_request_would_have_been_refused_or_patched(request, crds, version, components):
    folder = crds and request.getfixturevalue("volcano_data") / crds
    with cluster(folder, f"--volcano-version={version}") as (sandbox, flags):
        made = seeded_calls(sandbox, Dice(f"{SEED} {crds}"))
        with Server(sandbox, *flags) as server:
            wide, wide_reviews = send_all(sandbox, server, made, ["pods-mutate"])
            narrow, narrow_reviews = send_all(sandbox, server, made, ["pods-mutate", *components])

    for call, expected, found in zip(made, wide, narrow, strict=True):
        assert found in (expected, without_the_lost_warning(call, expected)), call
        assert found[0] < 500, call

    # The comparison says something only if some calls were refused, and each hook skipped some.
    refused = {
        call.obj["kind"] for call, found in zip(made, narrow, strict=True) if "denied" in str(found[1])
    }
    assert {"Job", "Queue", "Pod"} <= refused
    for path in {path for call in made for path in NARROWED_PATHS[call.obj["kind"]]}:
        skips = "narrow/pods" in components or path != "/pods/validate"
        assert narrow_reviews[path] > 0, path
        assert (narrow_reviews[path] < wide_reviews[path]) == skips, path
    print(
        f"{len(made)} calls, {wide_reviews.total():.0f} reviews, {narrow_reviews.total():.0f} when narrowed"
    )
