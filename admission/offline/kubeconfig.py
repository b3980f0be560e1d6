"""The namespace that kubectl would give a manifest that names none."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from admission.kube.model import Model
from admission.offline.documents import read_documents
from admission.offline.tree import Unreadable
from admission.request import without_nulls


class _Context(Model):
    namespace: str = ""


class _NamedContext(Model):
    name: str = ""
    context: _Context = _Context()


class _Config(Model):
    current: str = msgspec.field(default="", name="current-context")
    contexts: tuple[_NamedContext, ...] = ()


def context_namespace(kubeconfig: str) -> str:
    """That of the current context; empty if it has none. Of several files, the first wins."""
    configs: list[_Config] = []
    for path in (kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep):
        # Connecting reports a kubeconfig that can't be used.
        with suppress(OSError, Unreadable, msgspec.ValidationError):
            documents = read_documents(Path(os.path.expanduser(path)).read_bytes())
            configs += [msgspec.convert(without_nulls(document.value), _Config) for document in documents]
    current = next((config.current for config in configs if config.current), "")
    named = (entry for config in configs for entry in config.contexts if entry.name == current)
    return next((entry.context.namespace for entry in named), "")
