"""The typed view of a JobFlow."""

from __future__ import annotations

from typing import Any

from admission.kube.model import Model, ObjectMeta


class _DependsOn(Model):
    targets: tuple[str, ...] = ()
    probe: Any = None


class _Flow(Model):
    name: str = ""
    depends_on: _DependsOn = _DependsOn()
    patch: Any = None


class _Spec(Model):
    flows: tuple[_Flow, ...] = ()
    job_retain_policy: str = ""


class JobFlow(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: _Spec = _Spec()
