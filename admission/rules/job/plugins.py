"""The rules about a Job's plugins and their arguments.

No message quotes an argument's value unless it is a task's name or a port: ssh's can be private keys.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from admission.cluster import Cluster
from admission.findings import Finding, key_path, listed, quoted
from admission.request import Request
from admission.rule import ENFORCE, OFF, WARN, rule
from admission.rules.job.model import Job, JobSpec
from admission.volcano import versions
from admission.volcano.gosyntax import flags, numbers
from admission.volcano.plugins import FLAGS, PORT_FLAGS, in_port_field, is_port, parse_arguments, plugins_of


def _parsed(request: Request[Job], plugin: str, cluster: Cluster) -> flags.Parsed:
    parsed: flags.Parsed | None = request.derived.get(plugin)
    if parsed is None:
        parsed = parse_arguments(plugin, request.obj.spec.plugins[plugin], cluster.settings.volcano)
        request.derived[plugin] = parsed
    return parsed


def _missing_role(
    request: Request[Job], plugin: str, role: str, cluster: Cluster, consequence: str
) -> Iterator[Finding]:
    name = _parsed(request, plugin, cluster).values[role]
    if name not in (tasks := [task.name for task in request.obj.spec.tasks]):
        yield Finding(
            f"spec.plugins.{plugin}",
            f"there is no {role} task {quoted(name)}, {consequence}; set --{role} to one of {listed(tasks)}",
            fault=f"no {role} task {name}",
        )


@rule("job-plugins", ENFORCE)
def known_plugins(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """An unknown plugin, or mpi without its master task.

    The controller can't start a Job whose plugin it lacks. Use a plugin of the cluster's release, and name
    mpi's master task with `--master`.
    """
    spec, release = request.obj.spec, cluster.settings.volcano
    for name in spec.plugins:
        if name not in (known := plugins_of(release)) and not release.is_newer:
            message = f"Volcano {release} has no such plugin; it has {', '.join(known)}"
            yield Finding(key_path("spec.plugins", name), message)
    if "mpi" in spec.plugins:
        yield from _missing_role(request, "mpi", "master", cluster, "which mpi needs")


@rule("job-mpi-worker", OFF, until={(1, 14): ENFORCE})
def mpi_worker(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """mpi without its worker task.

    The master gets no list of hosts, and before Volcano 1.12.3 the controller crashes. Name the worker task
    with `--worker`.
    """
    if "mpi" in request.obj.spec.plugins:
        crashes = cluster.settings.volcano.lacks(versions.MPI_SURVIVES_MISSING_WORKER)
        consequence = (
            "which crashes Volcano's controller" if crashes else "so the master gets no list of hosts"
        )
        yield from _missing_role(request, "mpi", "worker", cluster, consequence)


def _opens_ports(spec: JobSpec, plugin: str, values: Mapping[str, flags.Value]) -> bool:
    """Whether the plugin adds its port to any pod.

    Without its master, pytorch changes no pod. Without its worker, mpi doesn't change the master's pods.
    """
    if plugin == "pytorch":
        return any(task.name == values["master"] for task in spec.tasks)
    if plugin == "mpi":
        return any(
            task.name == values["worker"] or (task.name != values["master"] and task.replicas > 0)
            for task in spec.tasks
        )
    return True


@rule("job-plugin-fatal", ENFORCE, added=True)
def fatal_settings(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """Plugin settings that are sure to end the Job.

    With a bad port, or ray without its head task, no pod or Service can be created. Correct the argument that
    the message names.
    """
    spec = request.obj.spec
    for plugin in spec.plugins:
        if plugin not in PORT_FLAGS or plugin not in plugins_of(cluster.settings.volcano):
            continue
        path, values = f"spec.plugins.{plugin}", _parsed(request, plugin, cluster).values
        ports = {flag: in_port_field(values[flag]) for flag in PORT_FLAGS[plugin]}
        for flag, port in ports.items():
            if not is_port(port) and _opens_ports(spec, plugin, values):
                message = f"--{flag} is read as {values[flag]}, which Kubernetes will refuse; use 1 to 65535"
                yield Finding(path, message, fault=f"bad --{flag}")
        if plugin == "ray":
            yield from _missing_role(request, plugin, "head", cluster, "so no pod can be created")
            if len(set(ports.values())) < len(ports):
                message = "--port, --dashboardPort and --clientPort share one Service, so they must differ"
                yield Finding(path, message)


def _loses_nothing(arguments: Sequence[str], stopped_at: int, values: Mapping[str, flags.Value]) -> bool:
    """Whether the arguments end in `--switch`, `true`. Reading stops there, but the switch is on anyway."""
    if not 0 < stopped_at == len(arguments) - 1:
        return False
    return values.get(arguments[-2].lstrip("-")) is True and numbers.boolean(arguments[-1]) is True


@rule("job-plugin-arguments", WARN, added=True)
def misread_arguments(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """Plugin arguments that the controller will drop or misread.

    It reads them as Go flags, and stops silently at the first that it can't take, so the Job runs with
    defaults. Write each as one list item, `--name=value`.
    """
    spec = request.obj.spec
    for plugin, arguments in spec.plugins.items():
        if plugin == "pytorch":
            yield from _missing_role(request, plugin, "master", cluster, "so pods get no MASTER_ADDR or RANK")
        if not arguments or plugin not in FLAGS or not any(arguments):
            continue
        path = f"spec.plugins.{plugin}"
        if not FLAGS[plugin] and not cluster.settings.volcano.is_newer:
            yield Finding(path, f"{plugin} takes no arguments, so these are ignored")
            continue
        values, stopped_at, reason = _parsed(request, plugin, cluster)
        if stopped_at is not None and not _loses_nothing(arguments, stopped_at, values):
            yield Finding(f"{path}[{stopped_at}]", f"the controller reads no further than here: {reason}")
        if plugin == "ssh" and "ssh-port" in values and not is_port(values["ssh-port"]):
            yield Finding(path, "--ssh-port is not 1 to 65535, so 22 is used")
        if plugin == "ssh" and bool(values["ssh-private-key"]) != bool(values["ssh-public-key"]):
            yield Finding(
                path, "--ssh-private-key and --ssh-public-key work only together; give both or neither"
            )
        # A Job of one pod gets no TF_CONFIG.
        if plugin == "tensorflow" and not is_port(values["port"]) and spec.replicas > 1:
            yield Finding(path, "--port is not 1 to 65535, so TF_CONFIG will hold addresses that don't work")
