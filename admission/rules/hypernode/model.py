"""The typed view of a HyperNode."""

from __future__ import annotations

from typing import Any

from admission.kube.model import Int64, Model


class _RegexMatch(Model):
    pattern: str = ""


class _ExactMatch(Model):
    name: str = ""


class _Selector(Model):
    regex_match: _RegexMatch | None = None
    exact_match: _ExactMatch | None = None
    label_match: Any = None


class _Member(Model):
    type: str = ""
    selector: _Selector = _Selector()


class _Spec(Model):
    members: tuple[_Member, ...] = ()
    tier: Int64 = 0
    tier_name: str = ""


class _Metadata(Model):
    name: str = ""


class HyperNode(Model):
    metadata: _Metadata = _Metadata()
    spec: _Spec = _Spec()
