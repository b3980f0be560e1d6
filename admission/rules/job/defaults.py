"""Defaults for a Job. The view holds only what they depend on, so the rest is never decoded."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from admission import versions
from admission.cluster import DEFAULT_QUEUE, Cluster
from admission.findings import Finding
from admission.kube.model import Int32, Model
from admission.patch import Add
from admission.request import Request
from admission.rules.job.model import PartitionPolicy

MAX_RETRY = 3
_HOST_NETWORK_DNS = "ClusterFirstWithHostNet"
# A plugin -> those that it can't work without.
_COMPANIONS = {"tensorflow": ("svc",), "pytorch": ("svc",), "ray": ("svc",), "mpi": ("svc", "ssh")}


class _PodSpec(Model):
    host_network: bool = False
    dns_policy: str = ""


class _Template(Model):
    spec: _PodSpec = _PodSpec()


class _Task(Model):
    name: str = ""
    replicas: Int32 = 0
    min_available: Int32 | None = None
    max_retry: Int32 | None = None
    partition_policy: PartitionPolicy | None = None
    template: _Template = _Template()

    @property
    def minimum(self) -> int:
        if self.min_available is not None:
            return self.min_available
        partitions = self.partition_policy
        if partitions is not None and partitions.min_partitions > 0:
            return partitions.min_partitions * partitions.partition_size
        return self.replicas


class _Spec(Model):
    queue: str = ""
    scheduler_name: str = ""
    max_retry: Int32 | None = None
    min_available: Int32 | None = None
    tasks: tuple[_Task, ...] = ()
    plugins: dict[str, tuple[str, ...] | None] | None = None


class JobDraft(Model):
    spec: _Spec | None = None


def defaults(request: Request[JobDraft], cluster: Cluster) -> list[Add]:
    if request.old is not None:
        return _restored(request.obj.spec, request.old.spec or _Spec(), cluster) if request.obj.spec else []
    patch = [] if request.obj.spec is not None else [Add("/spec", {})]
    spec = request.obj.spec or _Spec()
    if not spec.queue:
        patch.append(Add("/spec/queue", DEFAULT_QUEUE))
    if not spec.scheduler_name:
        patch.append(Add("/spec/schedulerName", cluster.settings.scheduler_names[0]))
    if not spec.max_retry:
        patch.append(Add("/spec/maxRetry", MAX_RETRY))
    for index, task in enumerate(spec.tasks):
        if not task.name:
            patch.append(_default_name(index))
        if not task.max_retry:
            patch.append(Add(f"/spec/tasks/{index}/maxRetry", MAX_RETRY))
        if task.min_available is None:
            patch.append(Add(f"/spec/tasks/{index}/minAvailable", task.minimum))
        if task.template.spec.host_network and not task.template.spec.dns_policy:
            patch.append(_default_dns_policy(index))
    if not spec.min_available:
        patch.append(Add("/spec/minAvailable", sum([task.minimum for task in spec.tasks])))
    if spec.plugins:
        patch += [Add(f"/spec/plugins/{name}", ()) for name in _missing_companions(spec.plugins, cluster)]
    return patch


def _missing_companions(plugins: Collection[str], cluster: Cluster) -> Iterable[str]:
    return {
        companion: None
        for name in plugins
        for companion in _COMPANIONS.get(name, ())
        if companion not in plugins and versions.PLUGINS[name] <= cluster.settings.volcano_version
    }


def _default_name(index: int) -> Add:
    return Add(f"/spec/tasks/{index}/name", f"default{index}")


def _default_dns_policy(index: int) -> Add:
    return Add(f"/spec/tasks/{index}/template/spec/dnsPolicy", _HOST_NETWORK_DNS)


def _restored(spec: _Spec, old: _Spec, cluster: Cluster) -> list[Add]:
    """Sending the same file again drops the defaults that create put there, and that may not change."""
    patch = []
    if not spec.queue and old.queue == DEFAULT_QUEUE:
        patch.append(Add("/spec/queue", old.queue))
    if not spec.scheduler_name and old.scheduler_name in cluster.settings.scheduler_names:
        patch.append(Add("/spec/schedulerName", old.scheduler_name))
    for plugin in _missing_companions(spec.plugins or (), cluster):
        if old.plugins and plugin in old.plugins and not old.plugins[plugin]:
            patch.append(Add(f"/spec/plugins/{plugin}", ()))
    for index, (task, before) in enumerate(zip(spec.tasks, old.tasks, strict=False)):
        if not task.name and before.name == (name := _default_name(index)).value:
            patch.append(name)
        pod = task.template.spec
        if pod.host_network and not pod.dns_policy and before.template.spec.dns_policy == _HOST_NETWORK_DNS:
            patch.append(_default_dns_policy(index))
    return patch


def zero_replaced(request: Request[JobDraft], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    if spec is None:
        return
    retries = f"0 counts as unset and becomes {MAX_RETRY}; the lowest that holds is 1"
    if spec.max_retry == 0:
        yield Finding("spec.maxRetry", retries)
    if spec.min_available == 0 and (total := sum(task.minimum for task in spec.tasks)):
        message = f"0 counts as unset and becomes {total}, the sum of the tasks'; the lowest that holds is 1"
        yield Finding("spec.minAvailable", message)
    for index, task in enumerate(spec.tasks):
        if task.max_retry == 0:
            yield Finding(f"spec.tasks[{index}].maxRetry", retries)
