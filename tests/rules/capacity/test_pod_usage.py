"""Our figure for a pod against the API server's. A quota of zeros refuses each pod, and names its charge.

VC_ADMISSION_USAGE_PODS sets how many pods are generated.
"""

import os
import random
import re
from collections import Counter

import orjson
import pytest

from admission.kube.decoding import decode
from admission.kube.model import PodSpec
from admission.kube.quantity import parse
from admission.kube.scopes import covers
from admission.kube.usage import pod_usage, shape_of, written_usage
from loadtests import objects
from loadtests.sandbox.control_plane import ControlPlane
from loadtests.sandbox.processes import wait_for
from tests.builders import GPU, by_class, limit_range, namespace, quota, runtime_class, sized
from tests.reviewing import Judge
from tests.rules.capacity.scene import put_quota

COUNT = int(os.environ.get("VC_ADMISSION_USAGE_PODS", "300"))
PAGES = "hugepages-2Mi"
# Rising, so that a request can be picked at or below its limit.
AMOUNTS = {
    "cpu": ["0", "100m", 0.25, 1, "1500m"],
    "memory": ["0", "64Mi", "0.1Gi", "2e8", "1G"],
    "ephemeral-storage": ["0", "1Mi", "5M", "1Gi", "2Gi"],
}
DEMANDING = ("cpu", "memory", "limits.cpu", "limits.memory")
OTHERS = ("pods", "count/pods", "ephemeral-storage", "limits.ephemeral-storage", PAGES, f"requests.{PAGES}")
OTHERS += ("requests.ephemeral-storage", f"requests.{GPU}", f"limits.{GPU}")
RANGES = [
    None,
    {"defaultRequest": {"cpu": "50m"}},
    {"default": {"cpu": 2, "memory": "2Gi"}, "defaultRequest": {"memory": "32Mi"}},
    {"max": {"ephemeral-storage": "3Gi"}, "default": {"memory": "1Gi"}},
]
SCOPES = [
    *({"scopes": [f"{no}{name}"]} for name in ("Terminating", "BestEffort") for no in ("", "Not")),
    {"scopes": ["CrossNamespacePodAffinity"]},
    {"scopeSelector": by_class("In", "high")},
    {"scopeSelector": by_class("NotIn", "high")},
    {"scopeSelector": by_class("Exists"), "scopes": ["NotBestEffort"]},
]
RUNTIME = runtime_class("sandboxed", cpu="250m", memory="120Mi")


def resources(rng):
    requests, limits = {}, {}
    for name, amounts in AMOUNTS.items() if rng.random() < 0.8 else ():
        low, high = sorted(rng.choices(range(5), k=2))
        requests |= {name: amounts[low]} if rng.random() < 0.6 else {}
        limits |= {name: amounts[high]} if rng.random() < 0.6 else {}
    for name, amounts in ((GPU, [1, 2]), (PAGES, ["2Mi", "8Mi"])):
        if rng.random() < 0.2 and (name == GPU or "cpu" in requests | limits):
            limits[name] = rng.choice(amounts)
            requests |= {name: limits[name]} if rng.random() < 0.5 else {}
    return requests, limits


def pod_spec(rng, pod_level):
    def some(amounts):
        return {name: amount for name, amount in amounts.items() if rng.random() < 0.5}

    spec = {
        "containers": [sized(f"c{n}", *resources(rng)) for n in range(rng.randint(1, 2))],
        "initContainers": [
            sized(f"i{n}", *resources(rng), **some({"restartPolicy": "Always"}))
            for n in range(rng.randrange(4))
        ],
    }
    spec |= some({"activeDeadlineSeconds": 5, "priorityClassName": rng.choice(["high", "low"])})
    if rng.random() < 0.3:
        spec |= {"runtimeClassName": "sandboxed"} | some({"overhead": RUNTIME["overhead"]["podFixed"]})
    if rng.random() < 0.4:
        term = {"topologyKey": "zone"} | some({"namespaces": ["other"], "namespaceSelector": {}})
        required = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
        preferred = {
            "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]
        }
        spec["affinity"] = {rng.choice(["podAffinity", "podAntiAffinity"]): rng.choice([required, preferred])}
    if pod_level and rng.random() < 0.3:
        requests, limits = {"cpu": 12, "memory": "12Gi"}, {"cpu": 16, "memory": "16Gi", PAGES: "64Mi"}
        spec["resources"] = {"requests": some(requests), "limits": some(limits)}
    return spec


class Oracle:
    """Makes a namespace for each LimitRange and quota that it is asked about."""

    def __init__(self, api):
        self.api, self._spaces, self._judge = api, {}, Judge([RUNTIME])

    def ask(self, spec, defaults, names, scope):
        """The API server's answer, our usage and our view of the quota."""
        key = repr((defaults, names, scope))
        if key not in self._spaces:
            self._spaces[key] = self._prepare(f"n{len(self._spaces)}", defaults, names, scope)
        space, cluster = self._spaces[key], self._judge.stores.cluster
        ((_, usage),) = cluster.usages(space, [(1, shape_of(decode(PodSpec, orjson.dumps(spec))))])
        return self._try(space, spec), usage, cluster.quotas.get(f"{space}/team")

    def _try(self, space, spec):
        return self.api.create(objects.pod("p", {"namespace": space}, **spec), dry_run=True)

    def _prepare(self, space, defaults, names, scope):
        self.api.create(namespace(space)).checked()
        if defaults:
            self._judge.stores.add(self.api.create(limit_range(namespace=space, **defaults)).checked())
        zeros = quota(dict.fromkeys(names, 0), namespace=space, **scope)
        self._judge.stores.add(zeros)
        put_quota(self.api, zeros)
        # The API server learns of quotas in order, so this one is in force once a later one is.
        later = f"{space}-later"
        self.api.create(namespace(later)).checked()
        self._try(later, {}).checked()
        put_quota(self.api, quota({"pods": 0}, namespace=later))
        wait_for(lambda: "exceeded quota" in self._try(later, {}).message, "the quota to take effect")
        return space


@pytest.fixture(scope="module")
def oracle():
    with ControlPlane() as plane:
        plane.api.create(RUNTIME).checked()
        for name in ("high", "low"):
            kind = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
            plane.api.create(kind | {"metadata": {"name": name}, "value": 1}).checked()
        yield Oracle(plane.api)


@pytest.mark.api_server
def test_our_figure_is_what_the_api_server_charges(oracle):
    rng, seen = random.Random(1), Counter()
    probe = objects.pod(resources={"limits": {"cpu": 1}})
    pod_level = "resources" in oracle.api.create(probe, dry_run=True).checked()["spec"]
    while seen["compared"] < COUNT:
        spec, defaults = pod_spec(rng, pod_level), rng.choice(RANGES)
        answer, usage, ours = oracle.ask(spec, defaults, DEMANDING + OTHERS, {})
        if answer.status == 422:
            seen["invalid"] += 1
            assert seen["invalid"] < COUNT, answer.message
            continue
        case = f"{orjson.dumps([spec, defaults]).decode()} {answer.message}"
        demanded = set(re.findall(r"([a-z.]+) for: ", answer.message))
        assert set(usage.unset) == demanded, case
        if demanded:
            allowed = tuple(name for name in DEMANDING if name not in demanded)
            answer, usage, ours = oracle.ask(spec, defaults, allowed + OTHERS, {})
        charges = re.search(r"requested: (\S+), used", answer.message)[1].split(",")
        charged = {name: parse(amount) for name, amount in (charge.split("=") for charge in charges)}
        assert {
            at.name: usage.amounts[at.key] for at in ours.limits if usage.amounts.get(at.key)
        } == charged, case

        scope = rng.choice(SCOPES)
        answer, usage, ours = oracle.ask(spec, defaults, ("pods",), scope)
        covered = covers(ours.scopes, usage.traits)
        # A pod that names no class may get a default one, so no scope on classes is sure to cover it.
        unknown = "scopeSelector" in scope and "priorityClassName" not in spec
        if "BestEffort" in str(scope) and usage.traits.best_effort is None:
            unknown = spec["resources"] == {"requests": {}, "limits": {}}
            assert unknown, case
        assert covered == (not unknown and "exceeded quota" in answer.message), f"{case} {scope}"
        seen.update(["compared", *spec, f"covered: {covered}", f"demanded: {bool(demanded)}"])
    print(dict(seen))
    assert all(seen[f"{what}: {so}"] for what in ("covered", "demanded") for so in (True, False))
    assert bool(seen["resources"]) == pod_level


def test_pod_level_resources_can_be_left_out():
    spec = {"containers": [sized(requests={"cpu": 1})]}
    plain, with_own = (
        shape_of(decode(PodSpec, orjson.dumps(spec | extra)))
        for extra in ({}, {"resources": {"requests": {"cpu": 8}}})
    )
    assert pod_usage(with_own, pod_level=False) == pod_usage(plain) != pod_usage(with_own)
    assert written_usage(with_own, pod_level=False) == written_usage(plain) != written_usage(with_own)
