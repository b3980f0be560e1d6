"""Job plugins, and their arguments as the controller will read them.

No message quotes an argument's value unless it is a task's name or a port: ssh's can be private keys.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache

from admission import versions
from admission.cluster import Cluster
from admission.findings import Finding, key_path, listed, quoted
from admission.gosyntax import flags
from admission.request import Request
from admission.rules.job.model import Job, JobSpec

_ROLES = {"master": "master", "worker": "worker"}
_FLAGS: dict[str, Mapping[str, flags.Value]] = {
    "env": {},
    "ssh": {"ssh-key-file-path": "/root/.ssh", "ssh-private-key": "", "ssh-public-key": "", "ssh-port": 22},
    "svc": {"publish-not-ready-addresses": False, "disable-network-policy": False, "inject-hosts-env": True},
    "tensorflow": {"ps": "ps", "worker": "worker", "chief": "chief", "evaluator": "evaluator", "port": 2222},
    "mpi": {**_ROLES, "port": 22},
    "pytorch": {
        **_ROLES,
        "port": 23456,
        "wait-master-enabled": False,
        "wait-master-timeout": 300,
        "wait-master-image": "busybox:1.36.1",
    },
    "hcclrank": _ROLES,
    "ray": {
        "head": "head",
        "headContainer": "head",
        "worker": "worker",
        "workerContainer": "worker",
        "port": 6379,
        "dashboardPort": 8265,
        "clientPort": 10001,
    },
}
# The flags whose values become container or Service ports.
_PORTS = {"mpi": ("port",), "pytorch": ("port",), "ray": ("port", "dashboardPort", "clientPort")}


@lru_cache(maxsize=len(_FLAGS))
def _without_arguments(plugin: str) -> flags.Parsed:
    return flags.Parsed(_FLAGS[plugin])


def _parsed(spec: JobSpec, plugin: str) -> flags.Parsed:
    arguments = spec.plugins[plugin]
    return flags.parse(arguments, _FLAGS[plugin]) if arguments else _without_arguments(plugin)


def _is_port(value: flags.Value) -> bool:
    return 1 <= int(value) <= 65535


def _missing_role(spec: JobSpec, plugin: str, role: str, consequence: str) -> Iterator[Finding]:
    name = _parsed(spec, plugin).values[role]
    if name not in (tasks := [task.name for task in spec.tasks]):
        yield Finding(
            f"spec.plugins.{plugin}",
            f"there is no {role} task {quoted(name)}, {consequence}; set --{role} to one of {listed(tasks)}",
        )


def known_plugins(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    spec, version = request.obj.spec, cluster.settings.volcano_version
    for name in spec.plugins:
        if name not in versions.PLUGINS or versions.PLUGINS[name] > version:
            known = ", ".join(plugin for plugin, since in versions.PLUGINS.items() if since <= version)
            message = f"Volcano {versions.show(version)} has no such plugin; it has {known}"
            yield Finding(key_path("spec.plugins", name), message)
    if "mpi" in spec.plugins:
        yield from _missing_role(spec, "mpi", "master", "which mpi needs")


def mpi_worker(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    if "mpi" in request.obj.spec.plugins:
        yield from _missing_role(request.obj.spec, "mpi", "worker", "so the master gets no list of hosts")


def fatal_settings(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    for plugin in spec.plugins:
        if plugin not in _PORTS:
            continue
        values = _parsed(spec, plugin).values
        for flag in _PORTS[plugin]:
            if not _is_port(values[flag]):
                message = f"--{flag} is read as {values[flag]}, so no pod can be created; use 1 to 65535"
                yield Finding(f"spec.plugins.{plugin}", message)
        if plugin == "ray":
            yield from _missing_role(spec, plugin, "head", "so no pod can be created")
            if len({values[flag] for flag in _PORTS[plugin]}) < len(_PORTS[plugin]):
                message = "--port, --dashboardPort and --clientPort share one Service, so they must differ"
                yield Finding("spec.plugins.ray", message)


def misread_arguments(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    for plugin, arguments in spec.plugins.items():
        if plugin == "pytorch":
            yield from _missing_role(spec, plugin, "master", "so pods get no MASTER_ADDR or RANK")
        if not arguments or plugin not in _FLAGS:
            continue
        path = f"spec.plugins.{plugin}"
        if not _FLAGS[plugin]:
            yield Finding(path, f"{plugin} takes no arguments, so these are ignored")
            continue
        values, stopped_at, reason = _parsed(spec, plugin)
        if stopped_at is not None:
            yield Finding(f"{path}[{stopped_at}]", f"the controller reads no further than here: {reason}")
        if plugin == "ssh" and not _is_port(values["ssh-port"]):
            yield Finding(path, "--ssh-port is not 1 to 65535, so 22 is used")
        if plugin == "ssh" and bool(values["ssh-private-key"]) != bool(values["ssh-public-key"]):
            yield Finding(
                path, "--ssh-private-key and --ssh-public-key work only together; give both or neither"
            )
        if plugin == "tensorflow" and not _is_port(values["port"]):
            yield Finding(path, "--port is not 1 to 65535, so TF_CONFIG will hold addresses that don't work")
