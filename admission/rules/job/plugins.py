"""The rules about a Job's plugins, and the tasks that they need."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, OFF, Request, rule
from admission.findings import Finding, Findings, Stage, key_path, listed, quoted
from admission.volcano import versions
from admission.volcano.gosyntax import flags
from admission.volcano.job import Job
from admission.volcano.plugins import parse_arguments, plugins_of


def arguments_of(request: Request[Job], plugin: str, cluster: Cluster) -> flags.Parsed:
    """The plugin's arguments, as the cluster's controller reads them."""
    return parse_arguments(plugin, request.obj.spec.plugins[plugin], cluster.settings.volcano)


def missing_role(
    request: Request[Job], plugin: str, role: str, cluster: Cluster, consequence: str
) -> Findings:
    name = arguments_of(request, plugin, cluster).values[role]
    if name not in (tasks := [task.name for task in request.obj.spec.tasks]):
        yield Finding(
            f"spec.plugins.{plugin}",
            f"there is no {role} task {quoted(name)}, {consequence}",
            f"set --{role} to one of {listed(tasks)}",
            fault=f"no {role} task {name}",
        )


@rule("job-plugins", ENFORCE, added=False, blocks=Stage.PODS)
def known_plugins(request: Request[Job], cluster: Cluster) -> Findings:
    """An unknown plugin, or mpi without its master task.

    The controller can't start a Job whose plugin it lacks. Use a plugin of the cluster's release, and name
    mpi's master task with `--master`.
    """
    spec, release = request.obj.spec, cluster.settings.volcano
    for name in spec.plugins:
        if name not in (known := plugins_of(release)) and not release.is_newer:
            problem = f"Volcano {release} has no such plugin"
            yield Finding(key_path("spec.plugins", name), problem, f"it has {', '.join(known)}")
    if "mpi" in spec.plugins:
        yield from missing_role(request, "mpi", "master", cluster, "which mpi needs")


@rule("job-mpi-worker", OFF, added=False, until={(1, 14): ENFORCE})
def mpi_worker(request: Request[Job], cluster: Cluster) -> Findings:
    """mpi without its worker task.

    The master gets no list of hosts, and before Volcano 1.12.3 the controller crashes. Name the worker task
    with `--worker`.
    """
    if "mpi" in request.obj.spec.plugins:
        crashes = cluster.settings.volcano.lacks(versions.MPI_SURVIVES_MISSING_WORKER)
        consequence = (
            "which crashes Volcano's controller" if crashes else "so the master gets no list of hosts"
        )
        yield from missing_role(request, "mpi", "worker", cluster, consequence)
