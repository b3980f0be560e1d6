"""The advice on quotas, PodGroups, pods, JobFlows and HyperNodes."""

from loadtests.objects import pod_group
from tests.builders import cpus, gpus, node, quota, scheduler
from tests.rules.advice.rows import CLUSTER, GONE, HERE, rows_for
from tests.rules.other_examples import BOTH_TIERS, GROUP, MAX, MIN, annotated, hyper_node, job_flow
from tests.rules.slips_examples import job_template

STEPS = tuple(map(job_template, "abc"))
fits_quota = rows_for("fits-quota", cluster=(quota({"cpu": 2}),))
budget = rows_for("pod-budget")
members = rows_for("hypernode-members")


def _members(*patterns):
    return hyper_node(*patterns)["spec"]["members"]


ROWS = [
    fits_quota(
        cpus(3),
        "ask for less, or have the quota raised",
        {"spec": cpus(2)["spec"]},
        {CLUSTER: (quota({"cpu": 3}),)},
    ),
    fits_quota(gpus(1), "sets (.*)", {f"{HERE}.containers[0].resources.requests": lambda name: {name: 1}}),
    rows_for("gang-needs-scale-up")(
        cpus(5),
        "enableJobEnqueued: false on (.*)",
        {CLUSTER: lambda name: (scheduler("gang", {"name": name, "enableJobEnqueued": False}),)},
        cluster=(node(cpu=4), scheduler("gang", "proportion")),
    ),
    rows_for("podgroup-topology")(
        pod_group(**BOTH_TIERS),
        "keep one",
        *({f"{HERE}.{key}": GONE} for key in BOTH_TIERS["networkTopology"]),
    ),
    budget(annotated({MIN: "1", MAX: "1"}), "keep one", {HERE: {MIN: "1"}}, {HERE: {MAX: "1"}}),
    budget(
        annotated({MIN: "0"}),
        "above 0 nor a percentage from 1% to 99%",
        *({HERE: v} for v in ("1", "1%", "99%")),
    ),
    rows_for("pod-group-exists")(
        annotated({GROUP: "gang"}),
        "create it first",
        {CLUSTER: (pod_group("gang", {"namespace": "default"}),)},
        settings={"volcano_version": (1, 8)},
    ),
    rows_for("jobflow-dependencies")(job_flow(["a"], ["b", "z"], ["c"]), "flows are (.*)", cluster=STEPS),
    rows_for("jobflow-duplicate-name")(
        job_flow(["a"], ["a"]), "remove one", {"spec.flows[1]": GONE}, cluster=STEPS
    ),
    members(hyper_node(), "add at least one", {HERE: _members("a")}),
    members(
        hyper_node("a" * 40_000),
        "members of up to (.*)",
        {HERE: lambda most: "a" * int(str(most).replace(",", ""))},
    ),
    members(hyper_node(*["a"] * 2001), "keep to 2,000 patterns", {"spec.members[0]": GONE}),
]
