"""Defaults for a new Job. The typed view has only the fields that they need, so the rest is not decoded."""

from collections.abc import Collection, Iterable

from admission.cluster import DEFAULT_QUEUE, Cluster
from admission.engine import WARN, Add, Request, rule
from admission.findings import Finding, Findings
from admission.kube.model import Int32, Model
from admission.rules.stamps import MetadataOnly
from admission.volcano import versions
from admission.volcano.job import JobSpec, PartitionPolicy, Task
from admission.volcano.names import MAX_RETRY

LOWEST_THAT_HOLDS = "the lowest that holds is 1"
_HOST_NETWORK_DNS = "ClusterFirstWithHostNet"
# A plugin -> the other plugins that it requires.
_REQUIRED_PLUGINS = {"tensorflow": ("svc",), "pytorch": ("svc",), "ray": ("svc",), "mpi": ("svc", "ssh")}


class _DraftPodSpec(Model):
    host_network: bool = False
    dns_policy: str = ""


class _DraftTemplate(Model):
    spec: _DraftPodSpec = _DraftPodSpec()


class DraftTask(Model):
    """A task before defaulting."""

    name: str = ""
    replicas: Int32 = 0
    min_available: Int32 | None = None
    max_retry: Int32 | None = None
    partition_policy: PartitionPolicy | None = None
    template: _DraftTemplate = _DraftTemplate()


class _Claim(Model):
    """A volume's `volumeClaim`, of which only the presence matters here."""


class DraftVolume(Model):
    """An entry of `spec.volumes`, with the fields that an update needs to restore its claim's name."""

    mount_path: str = ""
    volume_claim_name: str = ""
    volume_claim: _Claim | None = None


class DraftSpec(Model):
    """A Job's spec before defaulting."""

    queue: str = ""
    scheduler_name: str = ""
    max_retry: Int32 | None = None
    min_available: Int32 | None = None
    tasks: tuple[DraftTask, ...] = ()
    volumes: tuple[DraftVolume, ...] = ()
    plugins: dict[str, tuple[str, ...] | None] | None = None


class JobDraft(MetadataOnly):
    """A Job before defaulting, in which an absent number differs from 0."""

    spec: DraftSpec | None = None


def task_minimum(task: DraftTask | Task) -> int:
    """The task's `minAvailable`, or else its default."""
    if task.min_available is not None:
        return task.min_available
    partitions = task.partition_policy
    if partitions is not None and partitions.min_partitions > 0:
        return partitions.min_partitions * partitions.partition_size
    return task.replicas


def task_name(task: DraftTask | Task, index: int) -> str:
    """The task's name, or else its default."""
    return task.name or f"default{index}"


def defaults(request: Request[JobDraft], cluster: Cluster) -> list[Add]:
    """The patch for a create."""
    if request.obj.spec is None:
        return [Add("/spec", {}), *missing_defaults(DraftSpec(), cluster)]
    return missing_defaults(request.obj.spec, cluster)


def missing_defaults(spec: DraftSpec | JobSpec, cluster: Cluster) -> list[Add]:
    """The patch that fills in each unset default. `restoring.py` derives from it what an update must keep."""
    patch = []
    if not spec.queue:
        patch.append(Add("/spec/queue", DEFAULT_QUEUE))
    if not spec.scheduler_name:
        patch.append(Add("/spec/schedulerName", cluster.settings.scheduler_names[0]))
    if not spec.max_retry:
        patch.append(Add("/spec/maxRetry", MAX_RETRY))
    tasks: tuple[DraftTask | Task, ...] = spec.tasks
    for index, task in enumerate(tasks):
        if not task.name:
            patch.append(Add(f"/spec/tasks/{index}/name", task_name(task, index)))
        if not task.max_retry:
            patch.append(Add(f"/spec/tasks/{index}/maxRetry", MAX_RETRY))
        if task.min_available is None:
            patch.append(Add(f"/spec/tasks/{index}/minAvailable", task_minimum(task)))
        if task.template.spec.host_network and not task.template.spec.dns_policy:
            patch.append(Add(f"/spec/tasks/{index}/template/spec/dnsPolicy", _HOST_NETWORK_DNS))
    if not spec.min_available:
        patch.append(Add("/spec/minAvailable", sum([task_minimum(task) for task in tasks])))
    if spec.plugins:
        patch += [Add(f"/spec/plugins/{name}", ()) for name in missing_plugins(spec.plugins, cluster)]
    return patch


def missing_plugins(plugins: Collection[str], cluster: Cluster) -> Iterable[str]:
    """The plugins that these plugins require, and that are not among them."""
    return {
        required: None
        for name in plugins
        for required in _REQUIRED_PLUGINS.get(name, ())
        if required not in plugins and not cluster.settings.volcano.lacks(versions.PLUGINS[name])
    }


@rule("job-zero-replaced", WARN)
def zero_replaced(request: Request[JobDraft], cluster: Cluster) -> Findings:
    """An explicit maxRetry or minAvailable of 0 that defaulting changes.

    Volcano can't tell 0 from an absent value, so the Job gets the default. Write 1 or more, or leave the
    field out.
    """
    spec = request.obj.spec
    if spec is None:
        return
    retries = f"0 counts as unset and becomes {MAX_RETRY}"
    if spec.max_retry == 0:
        yield Finding("spec.maxRetry", retries, LOWEST_THAT_HOLDS)
    if spec.min_available == 0 and (total := sum(task_minimum(task) for task in spec.tasks)):
        problem = f"0 counts as unset and becomes {total}, the sum of the tasks'"
        yield Finding("spec.minAvailable", problem, LOWEST_THAT_HOLDS)
    for index, task in enumerate(spec.tasks):
        if task.max_retry == 0:
            yield Finding(f"spec.tasks[{index}].maxRetry", retries, LOWEST_THAT_HOLDS)
