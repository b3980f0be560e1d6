"""Seeded Nodes and Jobs whose selectors, taints and sizes often just fit or just don't."""

from tests.builders import GPU, job_of, workers
from tests.rules.capacity.placement import HOST_NAME, expression, machine, requiring, term

ZONES = ("north", "south")
_TAINTS = ("team=ml:NoSchedule", "team=web:NoExecute", "spot:NoSchedule", "spot:PreferNoSchedule")
_TOLERATIONS = (
    {"key": "team", "value": "ml"},
    {"key": "team", "operator": "Exists", "effect": "NoExecute"},
    {"key": "spot", "operator": "Exists"},
    {"operator": "Exists", "effect": "NoSchedule"},
    {"operator": "Exists"},
)


def some_nodes(rng, prefix="node", labels=None):
    return [
        machine(
            f"{prefix}-{number}",
            {
                "zone": rng.choice(ZONES),
                **rng.choice([{}, {"cores": str(rng.randint(1, 4))}]),
                **(labels or {}),
            },
            rng.sample(_TAINTS, rng.choice([0, 0, 0, 1])),
            cpu=rng.choice([4, 6, 8, 12]),
            memory=f"{rng.choice([8, 16])}Gi",
            pods=rng.choice([2, 110, 110]),
            **rng.choice([{}, {GPU: 2}, {GPU: 4}]),
        )
        for number in range(rng.randint(2, 4))
    ]


def _some_expression(rng, names):
    return rng.choice(
        [
            expression("zone", rng.choice(["In", "NotIn"]), rng.choice(ZONES)),
            expression("cores", rng.choice(["Exists", "DoesNotExist"])),
            expression("cores", rng.choice(["Gt", "Lt"]), str(rng.randint(1, 4))),
            expression(HOST_NAME, rng.choice(["In", "NotIn"]), *rng.sample(names, 2)),
        ]
    )


def _some_task(rng, name, names, selector):
    spec = {
        "nodeSelector": {**selector, **rng.choice([{}, {}, {}, {"zone": rng.choice(ZONES)}])},
        "tolerations": rng.sample(_TOLERATIONS, rng.randint(0, 2)),
    }
    if rng.random() < 0.3:
        by_name = term(fields=[expression("metadata.name", rng.choice(["In", "NotIn"]), rng.choice(names))])
        terms = [term(_some_expression(rng, names)), term(_some_expression(rng, names)), by_name]
        spec["affinity"] = requiring(*rng.sample(terms, rng.randint(1, 2)))
    size = {
        "cpu": rng.choice([1, 2, "2500m", 3, 4, 5]),
        **rng.choice([{}, {"memory": f"{rng.randint(1, 9)}Gi"}]),
    }
    requests, limits = rng.choice([(size, {}), (size, {}), ({}, size), (size, {GPU: rng.randint(1, 2)})])
    replicas = rng.randint(1, 3)
    task = workers(replicas, requests, limits, name, **spec)
    return task | {"minAvailable": rng.choice([replicas, replicas, rng.randint(0, replicas)])}


def some_job(rng, nodes, selector=None, **spec):
    names = [node["metadata"]["name"] for node in nodes]
    tasks = [_some_task(rng, f"t{number}", names, selector or {}) for number in range(rng.randint(1, 3))]
    minimums, replicas = (sum(task[key] for task in tasks) for key in ("minAvailable", "replicas"))
    return job_of(*tasks, minAvailable=rng.choice([max(minimums, 1), rng.randint(1, replicas)]), **spec)
