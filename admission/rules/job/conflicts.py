"""Templates that are valid as written, but not beside what the controller adds to their pods."""

from collections.abc import Iterator, Mapping

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, Stage, inside, quoted
from admission.kube.model import Container, PodSpec
from admission.rules.capacity.sizes import builder_of
from admission.volcano.job import Job, Task
from admission.volcano.pods import WAIT_CONTAINER, AddedVolume, PodBuilder, plugin_volume_names

_INVALID = "so no pod can be created"


@rule("job-pod-conflict", ENFORCE, blocks=Stage.PODS)
def conflicts(request: Request[Job], cluster: Cluster) -> Findings:
    """A mount path, name or port that the controller adds to the pod a second time.

    The controller adds the Job's volumes and its plugins' mounts, ports and containers to each pod. The API
    server refuses a pod that then has one twice, and the Job is terminated. Change one of the two.
    """
    spec = request.obj.spec
    if not (spec.plugins or spec.volumes) or not any(task.replicas > 0 for task in spec.tasks):
        return
    builder = builder_of(request, cluster)
    by_path: dict[str, AddedVolume] = {}
    for added in builder.volumes:
        path = added.mount.mount_path
        first = by_path.setdefault(path, added)
        # The plugins' volumes come first. job-volumes compares the Job's own with each other.
        if first is not added and first.plugin and path:
            field = "spec.plugins.ssh" if added.plugin else f"spec.volumes[{added.position}].mountPath"
            yield _taken_path(field, first)
        elif added.plugin and not path:
            yield Finding("spec.plugins.ssh", f"--ssh-key-file-path is empty, {_INVALID}", "give it a path")
    by_path.pop("", None)
    for index, task in enumerate(spec.tasks):
        if task.replicas <= 0:
            continue
        for finding in _in_pod(task, builder, by_path):
            yield inside(f"spec.tasks[{index}].template.spec", finding)
        if (waiting := builder.wait_container(task)) and (
            not waiting.image or waiting.image != waiting.image.strip()
        ):
            problem = f"--wait-master-image is {quoted(waiting.image)}, {_INVALID}"
            yield Finding("spec.plugins.pytorch", problem, "give it an image's name")


@conflicts.also(blocks=Stage.PODS)
def volume_names(request: Request[Job], cluster: Cluster) -> Findings:
    """Volumes with the name that a plugin gives its own, which it derives from the Job's."""
    job = request.obj
    if not job.spec.plugins or not (taken := plugin_volume_names(job.metadata.name, job.spec)):
        return
    for index, task in enumerate(job.spec.tasks):
        for position, volume in enumerate(task.template.spec.volumes):
            # A cluster without image volumes drops them.
            if volume.name in taken and volume.image is None and task.replicas > 0:
                field = f"spec.tasks[{index}].template.spec.volumes[{position}].name"
                yield _taken_name(field, volume.name, taken[volume.name], "volume")


def _taken_path(field: str, by: AddedVolume) -> Finding:
    source = (
        f"the {by.plugin} plugin mounts its files" if by.plugin else f"spec.volumes[{by.position}] is mounted"
    )
    return Finding(
        field,
        f"{quoted(by.mount.mount_path)} is where {source}, {_INVALID}",
        "use another path",
        fault=f"{by.mount.mount_path} is taken",
    )


def _in_pod(task: Task, builder: PodBuilder, by_path: Mapping[str, AddedVolume]) -> Findings:
    pod = task.template.spec
    # A cluster without image volumes drops them, with their mounts.
    droppable = {volume.name for volume in pod.volumes if volume.image is not None}
    for field, containers in (("initContainers", pod.init_containers), ("containers", pod.containers)):
        init = field == "initContainers"
        for index, container in enumerate(containers):
            for part, added in _taken_paths(container, by_path, droppable):
                if added.plugin or not init:
                    yield _taken_path(f"{field}[{index}].{part}", added)
            for opened in builder.ports(task, container, init=init) if container.ports else ():
                for position, own in enumerate(container.ports):
                    if own.name and own.name == opened.port.name:
                        part = f"{field}[{index}].ports[{position}].name"
                        yield _taken_name(part, own.name, opened.plugin, f"port {opened.port.container_port}")
    if builder.wait_container(task) is not None:
        for index, container in enumerate(pod.containers):
            if container.name == WAIT_CONTAINER:
                yield _taken_name(f"containers[{index}].name", WAIT_CONTAINER, "pytorch", "init container")
    if pod.host_network:
        yield from _host_port_conflicts(task, pod, builder)


def _taken_paths(
    container: Container, by_path: Mapping[str, AddedVolume], droppable: set[str]
) -> Iterator[tuple[str, AddedVolume]]:
    """The field of each mount and device at whose path the controller mounts a volume, and that volume."""
    for index, mount in enumerate(container.volume_mounts):
        if mount.mount_path in by_path and mount.name not in droppable:
            yield f"volumeMounts[{index}].mountPath", by_path[mount.mount_path]
    for index, device in enumerate(container.volume_devices):
        if device.device_path in by_path:
            yield f"volumeDevices[{index}].devicePath", by_path[device.device_path]


def _taken_name(field: str, name: str, plugin: str, thing: str) -> Finding:
    return Finding(
        field, f"{quoted(name)} is the name of the {plugin} plugin's {thing}, {_INVALID}", "rename this"
    )


def _host_port_conflicts(task: Task, pod: PodSpec, builder: PodBuilder) -> Findings:
    """Under hostNetwork each port is a host port, which only one of the pod's containers may have."""
    taken = {
        port.container_port
        for container in pod.containers
        for port in container.ports
        if port.protocol in ("", "TCP") and not port.host_ip
    }
    for container in pod.containers:
        for plugin, port in builder.ports(task, container, init=False):
            if port.container_port in taken:
                yield Finding(
                    "hostNetwork",
                    f"with the {plugin} plugin's, two containers have host port {port.container_port},"
                    f" {_INVALID}",
                    "turn hostNetwork off, or keep to one container",
                )
                return
            taken.add(port.container_port)
