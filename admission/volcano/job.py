"""The typed view of a Job. As in the pod template, `X | None` marks where absent differs from zero."""

from collections.abc import Collection
from typing import ClassVar, Literal

from msgspec import field

from admission.kube.model import Int32, Int64, Model, ObjectMeta, PersistentVolumeClaimSpec, PodTemplate


class NetworkTopology(Model):
    mode: str = ""
    highest_tier_allowed: Int64 | None = None
    highest_tier_name: str = ""


class LifecyclePolicy(Model):
    action: str = ""
    event: str = ""
    events: tuple[str, ...] = ()
    exit_code: Int32 | None = None
    timeout: str | None = None


class JobVolume(Model):
    mount_path: str = ""
    volume_claim_name: str = ""
    volume_claim: PersistentVolumeClaimSpec | None = None


class DependsOn(Model):
    name: tuple[str, ...] = ()
    iteration: str = ""


class PartitionPolicy(Model):
    total_partitions: Int32 = 0
    partition_size: Int32 = 0
    min_partitions: Int32 = 0
    network_topology: NetworkTopology | None = None


class Task(Model):
    name: str = ""
    replicas: Int32 = 0
    min_available: Int32 | None = None
    template: PodTemplate = PodTemplate()
    policies: tuple[LifecyclePolicy, ...] = ()
    topology_policy: str = ""
    max_retry: Int32 = 0
    depends_on: DependsOn | None = None
    partition_policy: PartitionPolicy | None = None


class JobSpec(Model):
    scheduler_name: str = ""
    min_available: Int32 = 0
    volumes: tuple[JobVolume, ...] = ()
    tasks: tuple[Task, ...] = ()
    policies: tuple[LifecyclePolicy, ...] = ()
    plugins: dict[str, tuple[str, ...] | None] = field(default_factory=dict)
    running_estimate: str | None = None
    queue: str = ""
    max_retry: Int32 = 0
    ttl_seconds_after_finished: Int32 | None = None
    priority_class_name: str = ""
    min_success: Int32 | None = None
    network_topology: NetworkTopology | None = None

    @property
    def replicas(self) -> int:
        return sum([task.replicas for task in self.tasks])


class JobState(Model):
    phase: str = ""


class JobStatus(Model):
    controlled_resources: dict[str, str] = field(default_factory=dict)
    state: JobState = JobState()
    # The numbers of its pods in these phases.
    pending: int = 0
    running: int = 0

    @property
    def claims(self) -> Collection[str]:
        """The name of every claim that the controller has seen in one of the Job's volumes."""
        resources = self.controlled_resources.items()
        return {name: None for key, name in resources if key.startswith("volume-pvc-")}


class JobMeta(ObjectMeta):
    generation: int = 0


class Job(Model):
    KIND: ClassVar[Literal["Job"]] = "Job"
    metadata: JobMeta = JobMeta()
    spec: JobSpec = JobSpec()
    status: JobStatus = JobStatus()
