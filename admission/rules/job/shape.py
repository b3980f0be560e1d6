"""A Job's shape: all of it but its metadata and its pods' labels, images, commands, arguments and variables.

Those parts differ from one run to the next, while sizes, placement and security settings repeat. A check
that is in neither list at the end of this file runs on every Job, and sees all of it.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import msgspec

from admission.cluster import Cluster
from admission.kube.checks.env import env_findings
from admission.kube.checks.metadata import label_findings
from admission.kube.model import Container, ObjectMeta, PodSpec, PodTemplate
from admission.kube.model.env import EnvVar
from admission.request import Request
from admission.rule import Shaping, Split
from admission.rules.capacity import access, capability, guarantees, harmful_amounts, node_fit, nodes, quotas
from admission.rules.capacity.gang import gang_of
from admission.rules.capacity.pod_needs import JOB_NAME
from admission.rules.capacity.routing import routing
from admission.rules.job import (
    conflicts,
    counts,
    derived_names,
    namespace_limits,
    plugins,
    policies,
    progress,
    queue,
    references,
    restarts,
    slips,
    tasks,
    volumes,
)
from admission.rules.job.model import Job, JobMeta, JobSpec, Task

_UNSET = msgspec.Raw()
# What stands in a shape for each image. The rules ask only that there is one.
_ANY_IMAGE = "image"


def opaque(view: type[msgspec.Struct], **decoded: tuple[Any, object]) -> Any:
    """A changeable view with the same fields, which keeps all as JSON but those given a type and a default.

    So a field that is added to the view is part of the shape without a change here.
    """
    names = dict(zip(view.__struct_fields__, view.__struct_encode_fields__, strict=True))
    fields = [(name, *decoded.get(name, (msgspec.Raw, _UNSET))) for name in names]
    return msgspec.defstruct(view.__name__, fields, rename=names, omit_defaults=True, gc=False)


_Container = opaque(
    Container,
    image=(str, ""),
    command=(tuple[str, ...], ()),
    args=(tuple[str, ...], ()),
    env=(tuple[EnvVar, ...], ()),
)
_CONTAINERS = tuple[_Container, ...], ()  # type: ignore[valid-type]
_PodSpec = opaque(PodSpec, containers=_CONTAINERS, init_containers=_CONTAINERS)
_PodMeta = opaque(ObjectMeta, labels=(dict[str, str] | None, None))
_Template = opaque(PodTemplate, metadata=(_PodMeta | None, None), spec=(_PodSpec | None, None))
_Task = opaque(Task, template=(_Template | None, None))
OpaqueJobSpec = opaque(JobSpec, tasks=(tuple[_Task, ...], ()))  # type: ignore[valid-type]
_Job = opaque(Job, metadata=(JobMeta | None, None), spec=(OpaqueJobSpec | None, None))

_encode = msgspec.json.Encoder().encode


def splitter(view: Any, job_spec_of: Callable[[Any], Any]) -> Split:
    """The `split` function for an opaque view, in which `job_spec_of` finds the `OpaqueJobSpec`, or None."""
    decode = msgspec.json.Decoder(view).decode

    def split(json: bytes | msgspec.Raw, cluster: Cluster) -> tuple[bytes, object] | None:
        for group in cluster.resource_groups:
            # Such a group makes the Job's name decide where its pods may run.
            if any(key == JOB_NAME for key, _ in group.annotations):
                return None
        try:
            obj = decode(json)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None
        metadata, obj.metadata = obj.metadata, None
        if metadata is None or (spec := job_spec_of(obj)) is None or not _strip_valid_parts(spec):
            return None
        return _encode(obj), metadata

    return split


def _strip_valid_parts(spec: Any) -> bool:
    """Take out of an `OpaqueJobSpec` the parts that are not of its shape. False if one has a fault."""
    valid_env = ()
    for task in spec.tasks:
        template = task.template
        if template is None or template.spec is None:
            return False
        if template.metadata is not None and template.metadata.labels:
            if any(label_findings(template.metadata.labels, "")):
                return False
            template.metadata.labels = None
        for container in template.spec.init_containers + template.spec.containers:
            env = container.env
            if not container.image or (env and env != valid_env and any(env_findings(env))):
                return False
            valid_env = env
            container.image = _ANY_IMAGE
            container.command = container.args = container.env = ()
    return True


def _shared(request: Request[Job], cluster: Cluster) -> dict[str, Any]:
    return {"gang": gang_of(request, cluster)}


# Whether one of these finds anything is decided by the shape, the settings and the caches in `SLOW_CACHES`.
_BY_SHAPE = (
    *(counts.counts, counts.fixed_counts, policies.policies, policies.exit_code_action, volumes.volumes),
    *(plugins.known_plugins, plugins.mpi_worker, plugins.fatal_settings, plugins.misread_arguments),
    *(tasks.dependencies, tasks.topology_policy, tasks.templates, conflicts.conflicts),
    *(counts.too_many_pods, progress.cannot_finish, restarts.never_completes, restarts.never_fires),
    *(slips.scheduler_name, slips.no_pods, slips.ignored_minimums),
    *(namespace_limits.security, namespace_limits.limit_range),
    *(references.priority_class, references.runtime_class, references.service_account),
    *(queue.queue_open, queue.leaf_queue, queue.falls_into_parent, access.access, capability.fits_queue),
    *(harmful_amounts.crashing_amount, nodes.fits_cluster, nodes.fits_share_of_nodes, nodes.needs_scale_up),
    *(node_fit.pod_fits_node, node_fit.gang_fits_nodes, guarantees.fits_beside_guarantees),
)
# These also read the Job's metadata, or a cache that changes all the time.
_BY_OUTLINE = (
    *(tasks.task_names, derived_names.derived_names, conflicts.volume_names, slips.ignored_queue),
    *(slips.budget, references.volume_claim, access.max_jobs, quotas.fits_quota, quotas.headroom),
    routing,
)

SHAPING = Shaping(
    splitter(_Job, attrgetter("spec")),
    _shared,
    by_shape=frozenset(check.find for check in _BY_SHAPE),
    by_outline=frozenset(check.find for check in _BY_OUTLINE),
)
