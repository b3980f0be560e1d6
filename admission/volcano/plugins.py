"""The Job plugins' flags, and how the controller reads their arguments."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

from admission.volcano import versions
from admission.volcano.gosyntax import flags

_ROLES = {"master": "master", "worker": "worker"}
# A plugin -> its flags, with their defaults.
FLAGS: dict[str, Mapping[str, flags.Value]] = {
    "env": {},
    "ssh": {"ssh-key-file-path": "/root/.ssh", "ssh-private-key": "", "ssh-public-key": "", "ssh-port": 22},
    "svc": {"publish-not-ready-addresses": False, "disable-network-policy": False},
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
PORT_FLAGS = {"mpi": ("port",), "pytorch": ("port",), "ray": ("port", "dashboardPort", "clientPort")}
# How many unknown flags of a newer release are passed over in one plugin's arguments.
_MAX_NEWER_FLAGS = 32

_flag = re.compile(r"--?([A-Za-z][-.A-Za-z0-9_]{0,62})(=|\Z)").match


@cache
def plugins_of(release: versions.Release) -> tuple[str, ...]:
    return tuple(plugin for plugin, since in versions.PLUGINS.items() if not release.lacks(since))


@cache
def _defaults(plugin: str, release: versions.Release) -> flags.Parsed:
    later = {flag for flag, since in versions.PLUGIN_FLAGS.items() if release.lacks(since)}
    return flags.Parsed({flag: value for flag, value in FLAGS[plugin].items() if flag not in later})


def _newer_flags(arguments: Sequence[str], known: Mapping[str, flags.Value]) -> dict[str, flags.Value]:
    """Defaults for the flags that we don't know, so that reading goes on past them as a newer release's does.

    One that is followed by a value counts as a string, and any other as a switch.
    """
    newer: dict[str, flags.Value] = {}
    for argument, following in pairwise([*arguments, "-"]):
        if (match := _flag(argument)) and match[1] not in known and len(newer) < _MAX_NEWER_FLAGS:
            has_value = match[2] or not (following == "-" or _flag(following))
            newer[match[1]] = "" if has_value else False
    return newer


def parse_arguments(plugin: str, arguments: Sequence[str] | None, release: versions.Release) -> flags.Parsed:
    """The values that this release's controller reads from the arguments of a plugin in FLAGS."""
    defaults = _defaults(plugin, release)
    if not arguments:
        return defaults
    newer = _newer_flags(arguments, defaults.values) if release.is_newer else {}
    return flags.parse(arguments, {**defaults.values, **newer})


def is_port(value: flags.Value) -> bool:
    return 1 <= int(value) <= 65535


def in_port_field(value: flags.Value) -> int:
    """The number that reaches a port field. It has 32 bits, and the controller drops the rest."""
    return int(value) % 2**32
