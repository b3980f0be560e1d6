"""The table of released modules and names that have moved, and the import hook that follows it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_REPORTS = (
    *("apply", "audit", "check", "dump", "inputs", "judge"),
    *("kinds", "live", "naming", "outcome", "tables"),
)
_GO_SYNTAX = ("cron", "duration", "flags", "numbers", "regexp")

# A released module, or `module:name` -> where it is now. All paths are relative to `admission`.
ALIASES = {
    "conf_file": "config.conf_file",
    "events": "review.events",
    "gosyntax": "volcano.gosyntax",
    **{f"gosyntax.{name}": f"volcano.gosyntax.{name}" for name in _GO_SYNTAX},
    "modes": "rule",
    "offline": "reports",
    **{f"offline.{name}": f"reports.{name}" for name in _REPORTS},
    "offline.crd_defaults": "volcano.crd_defaults",
    "offline.reports": "reports.output",
    "review": "review.wire",
    "reviewer": "review.handler",
    "rules.catalog": "config.catalog",
    "rules.pod.resource_groups": "config.resource_groups",
    "stores": "cluster.stores",
    "subject": "review.subject",
    "versions": "volcano.versions",
    "waiting": "review.waiting",
    "cluster.nodes:RUNTIME_CLASSES": "cluster.classes:RUNTIME_CLASSES",
    "cluster.queues:DEFAULT_QUEUE": "volcano.names:DEFAULT_QUEUE",
    "documents.tree:DEEPEST": "documents.tree:MAX_DEPTH",
    "documents.tree:MOST_ALIASED_MIB": "documents.tree:MAX_ALIASED_MIB",
    "documents.tree:MOST_VALUES": "documents.tree:MAX_VALUES",
    "evaluator:MOST_FINDINGS": "evaluator:MAX_FINDINGS",
    "events:MOST_PENDING": "review.events:MAX_PENDING",
    "gosyntax.regexp:BUDGET": "compat.wrappers:PATTERN_BUDGET",
    "gosyntax.regexp:cost": "compat.wrappers:pattern_cost",
    "review:MOST_WARNINGS": "review.wire:MAX_WARNINGS",
    "reviewer:Reviewer": "compat.wrappers:Reviewer",
    "rules.catalog:ENFORCE": "rule:ENFORCE",
    "rules.catalog:FIELD_TYPES": "compat.wrappers:FIELD_TYPES",
    "rules.catalog:OFF": "rule:OFF",
    "rules.catalog:WARN": "rule:WARN",
    "rules.catalog:modes_for": "compat.wrappers:modes_for",
    "server.endpoints:Answer": "compat.wrappers:Answer",
    "server.endpoints:Handler": "compat.wrappers:Handler",
    "server.endpoints:Rejection": "compat.wrappers:Rejection",
    "server.endpoints:application": "compat.wrappers:application",
    "server.limits:MOST_BODY_BYTES": "server.limits:MAX_BODY_BYTES",
    "server.limits:MOST_CONTAINERS": "server.limits:MAX_CONTAINERS",
    "server.limits:MOST_DEPTH": "compat.wrappers:MOST_DEPTH",
    "server.limits:MOST_HEADER_BYTES": "server.limits:MAX_HEADER_BYTES",
    "server.limits:MOST_VALUES": "server.limits:MAX_VALUES",
    "versions:OLDER_MODES": "compat.wrappers:OLDER_MODES",
    "versions:PARENT_CHECKED_ON_RESIZE": "volcano.versions:NESTING_CHECKED",
    "webhooks:Check": "rule:Check",
    "webhooks:Webhook": "rule:Webhook",
}
_PREFIX = "admission."
_MODULES = {_PREFIX + old.partition(":")[0] for old in ALIASES}


def _resolve(module: str, name: str) -> Any:
    """The `__getattr__` of a module in the table."""
    old = module.removeprefix(_PREFIX)
    target = ALIASES.get(f"{old}:{name}") or (f"{ALIASES[old]}:{name}" if old in ALIASES else "")
    if not target or (name.startswith("__") and name != "__all__"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    if name != "__all__" and _PREFIX + f"{old}.{name}" in _MODULES:
        return import_module(f"{module}.{name}")
    place, _, new_name = target.partition(":")
    found = import_module(_PREFIX + place)
    if name == "__all__":
        return [each for each in vars(found) if not each.startswith("_")]
    return getattr(found, new_name)


class _Loader(SourceFileLoader):
    """Loads a module as usual, or an empty one where it is gone, and lets it answer for its old names."""

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = partial(_resolve, module.__name__)


class _Finder:
    """Finds the modules in the table, and leaves every other import alone."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        # A folder that an upgrade has left behind has a spec too, but no origin.
        if spec is None or spec.origin is None:
            return ModuleSpec(name, _Loader(name, ""), is_package=True)
        spec.loader = _Loader(name, spec.origin)
        return spec


def install() -> None:
    """Make the old names importable."""
    sys.meta_path.insert(0, _Finder())
