"""A cluster with a marked name in every cached kind, and requests that draw those names out."""

from typing import NamedTuple

from loadtests import objects
from tests import builders
from tests.builders import (
    BUILT_IN,
    CAPACITY_TREE,
    GROUP_NAME,
    MAX_JOBS,
    annotated,
    cpus,
    group,
    job_flow,
    job_of,
    limit_range,
    namespace,
    node,
    quota,
    scheduler,
    stored,
    stored_queue,
    workers,
)
from tests.rules.safety_examples import above
from tests.rules.slips_examples import job_template

MARK = "zq7"
# In the names of the objects in the namespace `default`, in whose name the stranger asks.
OWN_MARK = f"{MARK}own"
_RESERVED = annotated("vc-admission/allowed-namespaces", f"team-{MARK}")


class Probe(NamedTuple):
    about: str
    path: str
    obj: dict | None
    old: dict | None = None


def _in_default(kind, name, **more):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "default"}, **more}


def marked_cluster():
    tainted = node(f"node-{MARK}", cpu=16, memory="64Gi", **{f"{MARK}.example/gpu": 8})
    tainted["metadata"]["labels"] = {"pool": f"pool-{MARK}"}
    tainted["spec"] = {"taints": [{"key": f"key-{MARK}", "value": MARK, "effect": "NoSchedule"}]}
    hierarchy = {"volcano.sh/hierarchy": f"root/eng/{MARK}", "volcano.sh/hierarchy-weights": "1/1/1"}
    scales_up = {"annotations": _RESERVED["annotations"] | {"vc-admission/scale-up": "true"}}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    runtime = {"handler": "runc", "scheduling": {"nodeSelector": {"sandbox": f"sandbox-{MARK}"}}}
    return (
        *BUILT_IN,
        scheduler("gang", "predicates", CAPACITY_TREE),
        tainted,
        namespace(f"team-{MARK}"),
        namespace("routed", f"research-{MARK}"),
        stored_queue("org", capability={"cpu": 8}),
        stored_queue(f"research-{MARK}", parent="org", capability={"cpu": 6}, metadata=scales_up),
        stored_queue("barred", capability={"cpu": 1}, metadata=_RESERVED),
        stored_queue(f"drf-{MARK}", metadata={"annotations": _RESERVED["annotations"] | hierarchy}),
        stored_queue("capped", metadata=annotated(MAX_JOBS, "1")),
        quota({"cpu": 4}, name=f"quota-{OWN_MARK}"),
        limit_range(f"limits-{OWN_MARK}", max={"memory": "1Gi"}, default={"memory": "1Mi"}),
        _in_default("ServiceAccount", f"deployment-trainer-{OWN_MARK}"),
        _in_default("PersistentVolumeClaim", f"customer-dataset-{OWN_MARK}", spec=claim),
        job_template(f"preprocess-the-customer-data-{OWN_MARK}"),
        group("orphan", queue=f"gone-{OWN_MARK}"),
        stored(cpus(1, name="lost", queue=f"gone-{OWN_MARK}"), "Aborted"),
        stored(cpus(1, name=f"job-{MARK}", namespace=f"team-{MARK}", queue="barred"), "Running", running=1),
        group(f"gang-{MARK}", f"team-{MARK}", queue="barred"),
        above(f"spine-{MARK}", "rack"),
        {
            "apiVersion": "node.k8s.io/v1",
            "kind": "RuntimeClass",
            "metadata": {"name": "sandboxed"},
            **runtime,
        },
    )


def probes():
    def job(about, cpu=1, requests=None, queue="default", **pod):
        work = job_of(workers(1, {"cpu": cpu, **(requests or {})}, **pod), queue=queue)
        return Probe(about, "/jobs/validate", work)

    def queue(about, name, **spec):
        return Probe(about, "/queues/validate", objects.queue(name, **spec))

    lost = stored(cpus(1, name="lost"))
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "customer-dataset-"}}
    hierarchy = {"volcano.sh/hierarchy": "root/eng", "volcano.sh/hierarchy-weights": "1/1"}
    return [
        job("a barred queue", cpu=2, queue="barred"),
        job("a queue's children", queue="org"),
        job("a quota", cpu=5),
        job("a LimitRange", requests={"memory": "2Gi"}),
        job("an account", serviceAccountName="deployment-trainer-"),
        job("a claim", volumes=[volume]),
        job("a label's values", nodeSelector={"pool": "any"}),
        job("a taint"),
        job("a RuntimeClass's selector", runtimeClassName="sandboxed"),
        Probe("routing", "/jobs/validate", cpus(1, namespace="routed")),
        Probe("a JobTemplate", "/jobflows/validate", job_flow(["preprocess-the-customer-data-"])),
        Probe("a PodGroup's queue", "/pods/validate", objects.pod(metadata=annotated(GROUP_NAME, "orphan"))),
        Probe("a Job's queue", "/commands/validate", builders.command("ResumeJob", lost)),
        Probe("a HyperNode's parent", "/hypernodes/validate", above("second", "rack")),
        Probe("a deleted queue's children", "/queues/validate", None, stored_queue("org")),
        queue("a descendant's capability", "org", capability={"cpu": 1}),
        queue("a hierarchy path", "eng", metadata={"annotations": hierarchy}),
        queue("the nodes' devices", "root", capability={"cpu": 99, "memory": "1Ti"}),
    ]
