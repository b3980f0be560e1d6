"""The pods that Volcano's controller makes from a Job's templates.

They get the Job's priority class, and the volumes, mounts, ports and init container that the Job and its
plugins add. What no rule reads is left out: variables, commands, host names, labels, the scheduler's name,
and the Job's name in those of the volumes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from admission.kube.model import Container, PodSpec, Volume
from admission.kube.model.containers import ContainerPort, VolumeMount
from admission.kube.model.projections import ConfigMapVolume, SecretVolume
from admission.kube.model.volumes import PersistentVolumeClaimVolume
from admission.volcano import versions
from admission.volcano.gosyntax.flags import Value
from admission.volcano.job import JobSpec, Task
from admission.volcano.plugins import in_port_field, parse_arguments, plugins_of

# The init container that pytorch's --wait-master-enabled gives to workers.
WAIT_CONTAINER = "wait-for-master"
WITHOUT_WAIT_CONTAINER = "drop --wait-master-enabled, or write your own init container of that name"
_SVC_MOUNT_PATH = "/etc/volcano"
# A plugin -> each of its flags that opens a port -> the port's name.
_PORT_NAMES = {
    "mpi": {"port": "mpijob-port"},
    "pytorch": {"port": "pytorchjob-port"},
    "ray": {"port": "gcs", "dashboardPort": "dashboard", "clientPort": "client-server"},
}
# Each of a Job's volumes is mounted in every container, so without a bound a pod could grow quadratically.
_MAX_VOLUMES_PER_POD = 32


class AddedVolume(NamedTuple):
    """A volume that the controller adds to each pod, and mounts in each container."""

    volume: Volume
    mount: VolumeMount
    # The plugin that adds it, and that mounts it in init containers too. Empty for one of the Job's own.
    plugin: str = ""
    # Its place in the Job's `spec.volumes`, if no plugin adds it.
    position: int = 0


class AddedPort(NamedTuple):
    """A port that a plugin opens in a container."""

    plugin: str
    port: ContainerPort


def priority_class_of(task: Task, spec: JobSpec, release: versions.Release) -> str:
    """The PriorityClass that the task's pods name; empty if they name none."""
    if (own := task.template.spec.priority_class_name) or not spec.priority_class_name:
        return own
    return spec.priority_class_name if release.has(versions.PODS_INHERIT_JOB_PRIORITY_CLASS) else ""


def plugin_volume_names(job: str, spec: JobSpec) -> dict[str, str]:
    """The name of each volume that one of the Job's plugins adds -> that plugin."""
    return {f"{job}-{plugin}": plugin for plugin in ("svc", "ssh") if plugin in spec.plugins}


class PodBuilder:
    """What the controller of one release adds to the pods of one Job."""

    def __init__(self, spec: JobSpec, release: versions.Release) -> None:
        self._spec = spec
        self._release = release
        # Each plugin that the release has -> the values of its flags.
        self._flags: dict[str, Mapping[str, Value]] = {}
        self._task_names: set[str] = set()
        self._pods: list[PodSpec] | None = None
        self.volumes: list[AddedVolume] = []
        if spec.plugins:
            for plugin in plugins_of(release):
                if plugin in spec.plugins:
                    self._flags[plugin] = parse_arguments(plugin, spec.plugins[plugin], release).values
            self._task_names = {task.name for task in spec.tasks}
            self._add_plugin_volumes()
        if spec.volumes:
            self._add_job_volumes()
        self._port_plugins = [plugin for plugin in _PORT_NAMES if plugin in self._flags]

    def _add_plugin_volumes(self) -> None:
        for name, plugin in plugin_volume_names("", self._spec).items():
            if plugin == "svc":
                volume, path = Volume(name, config_map=ConfigMapVolume(name)), _SVC_MOUNT_PATH
            else:
                volume = Volume(name, secret=SecretVolume(name))
                path = str(self._flags["ssh"]["ssh-key-file-path"])
            self.volumes.append(AddedVolume(volume, VolumeMount(name, mount_path=path), plugin))

    def _add_job_volumes(self) -> None:
        claims = set()
        for position, written in enumerate(self._spec.volumes):
            # The controller mounts a claim only at the first path that the Job gives for it.
            if (claim := written.volume_claim_name) and claim in claims:
                continue
            claims.add(claim)
            name = f"-{position}"
            volume = Volume(name, persistent_volume_claim=PersistentVolumeClaimVolume(claim))
            mount = VolumeMount(name, mount_path=written.mount_path)
            self.volumes.append(AddedVolume(volume, mount, position=position))

    def wait_container(self, task: Task) -> Container | None:
        """The init container that the pytorch plugin adds to the task's pods, if it adds one."""
        pytorch = self._flags.get("pytorch")
        if pytorch is None or not pytorch.get("wait-master-enabled"):
            return None
        if task.name != pytorch["worker"] or pytorch["master"] not in self._task_names:
            return None
        if any(own.name == WAIT_CONTAINER for own in task.template.spec.init_containers):
            return None
        return Container(WAIT_CONTAINER, str(pytorch["wait-master-image"]))

    def ports(self, task: Task, container: Container, *, init: bool) -> list[AddedPort]:
        """The ports that plugins open in one of the task's containers, beside those that it has."""
        added = []
        for plugin in self._port_plugins:
            if self._opens_ports(plugin, task, container, init=init):
                own = [port.container_port for port in container.ports]
                for flag, name in _PORT_NAMES[plugin].items():
                    if (number := in_port_field(self._flags[plugin][flag])) not in own:
                        added.append(AddedPort(plugin, ContainerPort(name, container_port=number)))
        if len(added) < 2:
            return added
        # Plugins run in random order. Of two with one number, the first opens it, so its name is unknown.
        by_number: dict[int, AddedPort] = {}
        for each in added:
            number = each.port.container_port
            unnamed = AddedPort(each.plugin, ContainerPort(container_port=number))
            by_number[number] = unnamed if number in by_number else each
        return list(by_number.values())

    def _opens_ports(self, plugin: str, task: Task, container: Container, *, init: bool) -> bool:
        values = self._flags[plugin]
        if plugin == "mpi":
            return task.name != values["master"] or values["worker"] in self._task_names
        if plugin == "pytorch":
            return not init and values["master"] in self._task_names
        return not init and (task.name, container.name) == (values["head"], values["headContainer"])

    def pods(self) -> Sequence[PodSpec]:
        """The pod of each task, in their order."""
        if self._pods is None:
            self._pods = [self._pod(task) for task in self._spec.tasks]
        return self._pods

    def _with_priority_class(self, task: Task) -> PodSpec:
        """The spec of the task's template, with the Job's PriorityClass if its pods inherit that."""
        pod, name = task.template.spec, priority_class_of(task, self._spec, self._release)
        return pod if name == pod.priority_class_name else replace(pod, priority_class_name=name)

    def bare_pod(self, task: Task) -> PodSpec:
        """The task's pod without the volumes, mounts and ports that are added, which have no size."""
        pod = self._with_priority_class(task)
        waiting = self.wait_container(task) if self._flags else None
        return pod if waiting is None else replace(pod, init_containers=(*pod.init_containers, waiting))

    def _pod(self, task: Task) -> PodSpec:
        """The pod of each of the task's replicas. It is the template's own spec if nothing is added."""
        pod = self._with_priority_class(task)
        if not (self.volumes or self._flags):
            return pod
        added = self.volumes[:_MAX_VOLUMES_PER_POD]
        mounts = tuple([each.mount for each in added])
        containers = self._extended(task, pod.containers, mounts, init=False)
        init_containers = pod.init_containers
        if init_containers:
            mounts = tuple([each.mount for each in added if each.plugin])
            init_containers = self._extended(task, init_containers, mounts, init=True)
        # It gets the other plugins' mounts only if they happen to run after pytorch, so here it has none.
        if (waiting := self.wait_container(task)) is not None:
            init_containers = (*init_containers, waiting)
        if not added and containers is pod.containers and init_containers is pod.init_containers:
            return pod
        volumes = (*pod.volumes, *[each.volume for each in added])
        return replace(pod, volumes=volumes, containers=containers, init_containers=init_containers)

    def _extended(
        self, task: Task, containers: tuple[Container, ...], mounts: Sequence[VolumeMount], *, init: bool
    ) -> tuple[Container, ...]:
        """The containers with these mounts and the plugins' ports; the same tuple if they gain nothing."""
        extended, changed = [], False
        for own in containers:
            ports = [each.port for each in self.ports(task, own, init=init)]
            if mounts or ports:
                changed = True
                all_mounts = (*own.volume_mounts, *mounts)
                extended.append(replace(own, volume_mounts=all_mounts, ports=(*own.ports, *ports)))
            else:
                extended.append(own)
        return tuple(extended) if changed else containers
