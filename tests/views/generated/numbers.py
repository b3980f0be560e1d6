"""Queues contend for a device, and `queues` should agree with the scheduler's metrics and their status."""

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from admission.kube.quantity import UNIT, amounts
from loadtests.sandbox.processes import free_port
from tests.explain.generated.scene import Scene
from tests.views.running import run


def _contend(scene):
    random, device = scene.random, scene.device
    scene.node_count, scene.node_size = 1, {"cpu": 64, device: random.randint(8, 16)}
    scene.build()
    for number in range(random.randint(2, 4)):
        spec = {"weight": random.randint(1, 4)}
        spec |= {"capability": {device: random.randint(4, 8)}} if random.random() < 0.4 else {}
        spec |= {"deserved": {device: random.randint(2, 4)}} if random.random() < 0.7 else {}
        spec |= (
            {"guarantee": {"resource": {device: 2}}} if "deserved" in spec and random.random() < 0.3 else {}
        )
        queue = scene.add_queue(str(number), **spec)
        for index in range(random.randint(0, 4)):
            each = {device: random.randint(1, 2), "cpu": "500m"}
            scene.other_job(
                f"job-{number}-{index}", random.randint(1, 3), random.choice([each, None]), each, queue=queue
            )


def _metrics(port):
    """A metric's name, a queue and a resource -> the amount, in the product's units."""
    text, found = urllib3.request("GET", f"http://127.0.0.1:{port}/metrics").data.decode(), {}
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            for what in ("allocated", "deserved"):
                if sample.name in (
                    f"volcano_queue_{what}_milli_cpu",
                    f"volcano_queue_{what}_scalar_resources",
                ):
                    found[what, sample.labels["queue_name"], sample.labels.get("resource", "cpu")] = (
                        sample.value * UNIT / 1000
                    )
    return found


def compared(cluster, seeds):
    """Each figure that `queues` gives: what it is, ours, and the scheduler's."""
    port, scenes = free_port(), [Scene(cluster, seed) for seed in seeds]
    cluster.start_scheduler(
        cluster.configuration, "--enable-metrics=true", f"--listen-address=127.0.0.1:{port}"
    )
    for scene in scenes:
        _contend(scene)
    for scene in scenes[-2:]:
        scene.settle()
    rows, metrics = run(cluster, "queues", "-o=json").report["queues"], _metrics(port)
    groups = cluster.api.request("GET", "/apis/scheduling.volcano.sh/v1beta1/podgroups").checked()["items"]
    parents, devices = {row["parent"] for row in rows}, {scene.name: scene.device for scene in scenes}
    figures = []
    for row in (row for row in rows if row["name"].split("-")[0] in devices and row["name"] not in parents):
        name, phases = (
            row["name"],
            [g["status"]["phase"] for g in groups if g["spec"]["queue"] == row["name"]],
        )
        status = cluster.status(
            {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": name}}
        )
        figures.append(((name, "status"), amounts(row["allocated"]), amounts(status.get("allocated"))))
        figures.append(
            (
                (name, "counts"),
                (row["running"], row["waiting"]),
                (phases.count("Running"), len(phases) - phases.count("Running")),
            )
        )
        for resource in ("cpu", devices[name.split("-")[0]]) if phases else ():
            # The scheduler's metric of what is allocated includes pods that it has only tried.
            for what, key in (
                ("deserved", "share"),
                *([] if "Inqueue" in phases else [("allocated", "allocated")]),
            ):
                ours, theirs = amounts(row[key]).get(resource, 0), metrics.get((what, name, resource), 0)
                figures.append(((name, what, resource), round(ours / UNIT, 2), round(theirs / UNIT, 2)))
    for scene in scenes:
        scene.remove()
    return figures
