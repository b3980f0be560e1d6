"""How the memo takes a Job apart.

Its shape is what a team copies from Job to Job: placement, security settings, volumes and plugins. Its sizes
are its containers' requests and limits, and its counts are its replicas and minimums. Its metadata, and its
pods' labels, images, commands, arguments and variables, differ from each run to the next.
"""

from collections.abc import Iterator
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.cluster.unseen import POSITIVE
from admission.engine import SHAPE, SIZES
from admission.engine.shapes import Parts, Splitter
from admission.kube.checks.env import env_findings
from admission.kube.checks.metadata import label_findings
from admission.kube.checks.resources import resource_findings
from admission.kube.decoding import Encoded, decode
from admission.kube.model import Container, ResourceRequirements
from admission.kube.model.env import EnvVar
from admission.kube.quantity import Quantity
from admission.rules.capacity.pod_needs import groups_name_jobs
from admission.settings import Settings
from admission.volcano.job import Job, JobSpec
from admission.volcano.schema.go_values import quantity_problem

HIDDEN = (
    "spec.min_available",
    "spec.tasks.replicas",
    "spec.tasks.min_available",
    "spec.tasks.template.metadata.labels",
    *(
        f"spec.tasks.template.spec.{containers}.{field}"
        for containers in ("containers", "init_containers")
        for field in ("image", "command", "args", "env", "resources.limits", "resources.requests")
    ),
)
UNDECODED = ("limits", "requests")

# The Job's minimum, and then each task's replicas and minimum.
Counts = tuple[int | None, ...]
# The JSON of each container's limits and requests. It is empty for an absent one.
Sizes = tuple[tuple[bytes, bytes], ...]

_decode_quantities = msgspec.json.Decoder(dict[str, Quantity]).decode


def details_of(spec: JobSpec, settings: Settings) -> tuple[Counts, Sizes, Counts] | None:
    """The memo's key at each level: which counts are absent, 0 or more; then the sizes; then the counts.

    `spec` has only the hidden fields. The result is None if the Job has to be judged in full: a label, image
    or variable is invalid, or a resource group matches Jobs by name.
    """
    if settings.resource_groups and groups_name_jobs(settings):
        return None
    valid_env: tuple[EnvVar, ...] = ()
    counts: list[int | None] = [spec.min_available]
    sizes = []
    for task in spec.tasks:
        counts += task.replicas, task.min_available
        labels, pod = task.template.metadata.labels, task.template.spec
        if labels and any(label_findings(labels, "")):
            return None
        for container in pod.init_containers + pod.containers:
            env, written = container.env, cast(Any, container.resources)
            if not container.image or (env and env != valid_env and any(env_findings(env))):
                return None
            valid_env = env
            sizes.append((bytes(written.limits), bytes(written.requests)))
    return (
        tuple([count if count is None or count < 1 else 1 for count in counts]),
        tuple(sizes),
        tuple(counts),
    )


def revealed(job: Job, level: int, detail: Any) -> Job | None:
    """The Job with a level's detail put in, or None if a size is invalid."""
    if level == SIZES:
        return _with_sizes(job, detail)
    return _with_counts(
        job, [POSITIVE if count == 1 else count for count in detail] if level == SHAPE else detail
    )


def _with_counts(job: Job, counts: Any) -> Job:
    tasks = [
        replace(task, replicas=counts[2 * index + 1], min_available=counts[2 * index + 2])
        for index, task in enumerate(job.spec.tasks)
    ]
    return replace(job, spec=replace(job.spec, min_available=counts[0], tasks=tuple(tasks)))


def _with_sizes(job: Job, sizes: Sizes) -> Job | None:
    decoded: dict[tuple[bytes, bytes], ResourceRequirements] = {}
    for size in sizes:
        if size not in decoded:
            limits, requests = size
            decoded[size] = written = ResourceRequirements(
                _decode_quantities(limits) if limits else {}, _decode_quantities(requests) if requests else {}
            )
            quantities = (*written.limits.values(), *written.requests.values())
            if any(map(quantity_problem, quantities)) or any(resource_findings(written)):
                return None
    tasks, in_order = [], map(decoded.__getitem__, sizes)
    for task in job.spec.tasks:
        pod = task.template.spec
        init_containers = _sized(pod.init_containers, in_order) if pod.init_containers else ()
        pod = replace(pod, init_containers=init_containers, containers=_sized(pod.containers, in_order))
        tasks.append(replace(task, template=replace(task.template, spec=pod)))
    return replace(job, spec=replace(job.spec, tasks=tuple(tasks)))


def _sized(containers: tuple[Container, ...], sizes: Iterator[ResourceRequirements]) -> tuple[Container, ...]:
    sized = []
    for container in containers:
        size, claims = next(sizes), container.resources.claims
        sized.append(replace(container, resources=replace(size, claims=claims) if claims else size))
    return tuple(sized)


class _JobShaping:
    splitter = Splitter(Job, HIDDEN, UNDECODED)
    reveal = staticmethod(revealed)

    def split(self, json: Encoded, settings: Settings) -> Parts | None:
        hidden = self.splitter.hidden_part(json)
        details = details_of(hidden.spec, settings)
        return details and Parts(self.splitter.shape(json), details, hidden.metadata)

    def decode(self, shape: bytes, cluster: Cluster) -> Job:
        return decode(self.splitter.guarded_view, shape)


SHAPING = _JobShaping()
