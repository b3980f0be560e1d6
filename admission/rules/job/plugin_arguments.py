"""The rules about the arguments of a Job's plugins.

No message quotes an argument's value unless it is a task's name or a port: ssh's can be private keys.
"""

from collections.abc import Mapping, Sequence

from admission.cluster import Cluster
from admission.documents import numbers
from admission.engine import ENFORCE, WARN, Request, rule
from admission.findings import Finding, Findings, Stage
from admission.rules.job.plugins import arguments_of, missing_role
from admission.volcano.gosyntax import flags
from admission.volcano.job import Job, JobSpec
from admission.volcano.plugins import FLAGS, PORT_FLAGS, in_port_field, is_port, plugins_of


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


@rule("job-plugin-fatal", ENFORCE, blocks=Stage.PODS)
def fatal_settings(request: Request[Job], cluster: Cluster) -> Findings:
    """Plugin settings that are sure to end the Job.

    With a bad port, or ray without its head task, no pod or Service can be created. Correct the argument that
    the message names.
    """
    spec = request.obj.spec
    for plugin in spec.plugins:
        if plugin not in PORT_FLAGS or plugin not in plugins_of(cluster.settings.volcano):
            continue
        path, values = f"spec.plugins.{plugin}", arguments_of(request, plugin, cluster).values
        ports = {flag: in_port_field(values[flag]) for flag in PORT_FLAGS[plugin]}
        for flag, port in ports.items():
            if not is_port(port) and _opens_ports(spec, plugin, values):
                problem = f"--{flag} is read as {values[flag]}, which Kubernetes will refuse"
                yield Finding(path, problem, "use 1 to 65535", fault=f"bad --{flag}")
        if plugin == "ray":
            yield from missing_role(request, plugin, "head", cluster, "so no pod can be created")
            if len(set(ports.values())) < len(ports):
                problem = "--port, --dashboardPort and --clientPort share one Service, so they must differ"
                yield Finding(path, problem)


def _loses_nothing(arguments: Sequence[str], stopped_at: int, values: Mapping[str, flags.Value]) -> bool:
    """Whether the arguments end in `--switch`, `true`. Reading stops there, but the switch is on anyway."""
    if not 0 < stopped_at == len(arguments) - 1:
        return False
    return values.get(arguments[-2].lstrip("-")) is True and numbers.boolean(arguments[-1]) is True


@rule("job-plugin-arguments", WARN)
def misread_arguments(request: Request[Job], cluster: Cluster) -> Findings:
    """Plugin arguments that the controller will drop or misread.

    It reads them as Go flags, and stops silently at the first that it can't take, so the Job runs with
    defaults. Write each as one list item, `--name=value`.
    """
    spec = request.obj.spec
    for plugin, arguments in spec.plugins.items():
        if plugin == "pytorch":
            yield from missing_role(request, plugin, "master", cluster, "so pods get no MASTER_ADDR or RANK")
        if not arguments or plugin not in FLAGS or not any(arguments):
            continue
        path = f"spec.plugins.{plugin}"
        if not FLAGS[plugin] and not cluster.settings.volcano.is_newer:
            yield Finding(path, f"{plugin} takes no arguments, so these are ignored")
            continue
        values, stopped_at, reason = arguments_of(request, plugin, cluster)
        if stopped_at is not None and not _loses_nothing(arguments, stopped_at, values):
            yield Finding(f"{path}[{stopped_at}]", f"the controller reads no further than here: {reason}")
        if plugin == "ssh" and "ssh-port" in values and not is_port(values["ssh-port"]):
            yield Finding(path, "--ssh-port is not 1 to 65535, so 22 is used")
        if plugin == "ssh" and bool(values["ssh-private-key"]) != bool(values["ssh-public-key"]):
            yield Finding(
                path, "--ssh-private-key and --ssh-public-key work only together", "give both or neither"
            )
        # A Job of one pod gets no TF_CONFIG.
        if plugin == "tensorflow" and not is_port(values["port"]) and spec.replicas > 1:
            yield Finding(path, "--port is not 1 to 65535, so TF_CONFIG will hold addresses that don't work")
