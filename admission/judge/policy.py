"""The parser of the `--policy` file, which sets the modes of rules for the cluster and by namespace."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from admission.documents.errors import ConfigurationError, error_at
from admission.documents.places import Place
from admission.documents.reader import read_documents
from admission.documents.scalars import as_written
from admission.documents.tree import Unreadable
from admission.findings import closest, quoted
from admission.judge.catalog import NAMESPACED_RULES, RULES, mode_problem, rule_problem
from admission.kube.checks.metadata import selector_findings
from admission.kube.model import LabelSelector
from admission.kube.model.meta import LabelSelectorRequirement
from admission.settings import OFF, Mode, Override, Policy

log = logging.getLogger(__name__)

_GLOB = re.compile(r"(?:[-a-z0-9*?]|\[!?[-a-z0-9]+\]){1,63}")
_TYPE_NAMES = {dict: "a map", list: "a list", type(None): "empty"}


@dataclass(frozen=True, slots=True)
class _PolicyValue:
    """A value in the file, with its place for messages. Its methods raise `ConfigurationError`."""

    value: Any
    place: Place
    path: str = ""

    def error(self, message: str) -> ConfigurationError:
        return error_at(self.place.line, f"{self.path}: {message}" if self.path else message)

    def members(self) -> dict[str, _PolicyValue]:
        """The members of a map. An empty value counts as a map without any."""
        if self.value is not None and not isinstance(self.value, dict):
            raise self._wrong_type("a map of `key: value`")
        places, prefix = self.place.parts or {}, f"{self.path}." if self.path else ""
        for key, place in places.items():
            # YAML readers keep the last, which would silently drop a whole block of modes.
            if place.overwritten_line:
                raise error_at(
                    place.line, f"{quoted(key)} is also on line {place.overwritten_line}; merge the two"
                )
        return {
            key: _PolicyValue(value, places[key], prefix + key[:80])
            for key, value in (self.value or {}).items()
        }

    def fields(self, *known: str) -> list[_PolicyValue]:
        """The members with these keys, in this order, of a map that may have no other. One may be empty."""
        members = self.members()
        for key, member in members.items():
            if key not in known:
                raise error_at(member.place.line, f"{member.path}: {_unknown_key(key, known)}")
        prefix = f"{self.path}." if self.path else ""
        return [members.get(key) or _PolicyValue(None, self.place, prefix + key) for key in known]

    def items(self) -> list[_PolicyValue]:
        """The items of a list. An empty value counts as a list without any."""
        if self.value is not None and not isinstance(self.value, list):
            raise self._wrong_type("a list, in [brackets] or with `- ` before each item")
        places = self.place.parts or {}
        return [
            _PolicyValue(value, places[i], f"{self.path}[{i}]") for i, value in enumerate(self.value or ())
        ]

    def text(self) -> str:
        """The text of a scalar, which is "" for an empty one."""
        if isinstance(self.value, dict | list):
            raise self._wrong_type("a single value")
        return "" if self.value is None else str(self.value)

    def _wrong_type(self, wanted: str) -> ConfigurationError:
        return self.error(f"must be {wanted}, not {_TYPE_NAMES.get(type(self.value)) or quoted(self.value)}")


def parse(content: bytes) -> Policy:
    """The policy in a file's content. Raises `ConfigurationError`, with the line of the first fault."""
    version, rules, overrides = _document(content).fields("version", "rules", "overrides")
    if version.value is None:
        raise version.error("is missing; begin the file with `version: 1`")
    if version.text() != "1":
        raise version.error(f"{quoted(version.text())} is not a version that this release reads; use 1")
    return Policy(_modes(rules), tuple(map(_override, overrides.items())))


def warn_of_masked_modes(policy: Policy, flags: Mapping[str, Mode]) -> None:
    """Log each top-level mode that has no effect, because `--rule` gives that rule another."""
    for rule_id, mode in policy.rules.items():
        if flags.get(rule_id, mode) is not mode:
            log.warning(
                "the policy sets %s to %s, but --rule %s=%s wins", rule_id, mode, rule_id, flags[rule_id]
            )


def _document(content: bytes) -> _PolicyValue:
    try:
        # Scalars stay text, so a bare `off` is not false, and neither `2024` nor `1.10` is a number.
        documents = read_documents(content, as_written)
    except Unreadable as error:
        raise error_at(error.line, str(error)) from None
    if not documents:
        # It is an error so that a write which was cut short can't reset every mode.
        raise ConfigurationError("the file is empty; for a policy that changes nothing, write `version: 1`")
    if len(documents) > 1:
        raise error_at(documents[1].place.line, "a second document begins here; a policy is one document")
    document = _PolicyValue(documents[0].value, documents[0].place)
    if "apiVersion" in document.members():
        raise document.error(
            "this is a Kubernetes object; give the policy itself, which begins with `version: 1`"
        )
    return document


def _unknown_key(key: str, known: Collection[str]) -> str:
    if key in RULES:
        return "a rule's mode belongs under `rules`; indent it there"
    similar = closest(key, known)
    way_out = f"did you mean {similar}?" if similar else f"the keys here are {', '.join(known)}"
    return f"there is no key {quoted(key)}; {way_out}"


def _modes(rules: _PolicyValue) -> dict[str, Mode]:
    modes = {}
    for rule_id, field in rules.members().items():
        written = field.text().strip().lower()
        # A tool that rewrites YAML 1.1, as Helm does, turns a bare `off` into `false`.
        mode = OFF if written == "false" else written
        if problem := rule_problem(rule_id) or mode_problem(rule_id, mode):
            raise error_at(field.place.line, f"{rules.path}: {problem}")
        modes[rule_id] = Mode(mode)
    return modes


def _override(override: _PolicyValue) -> Override:
    namespaces, selector, rules = override.fields("namespaces", "namespaceSelector", "rules")
    if namespaces.value is None and selector.value is None:
        raise override.error("needs `namespaces` or `namespaceSelector`, to say where its rules apply")
    if "rules" not in override.value:
        raise override.error("has no `rules`; add them, in line with its other keys and with no `-` before")
    modes = _modes(rules)
    for rule_id, field in rules.members().items():
        if rule_id not in NAMESPACED_RULES:
            raise field.error("this rule is for objects without a namespace; set it in the top-level `rules`")
    return Override(
        modes,
        () if namespaces.value is None else _globs(namespaces),
        None if selector.value is None else _selector(selector),
    )


def _globs(namespaces: _PolicyValue) -> tuple[str, ...]:
    items = [namespaces] if isinstance(namespaces.value, str) else namespaces.items()
    if not items:
        raise namespaces.error("is empty, so nothing would match; name a namespace, or remove the override")
    for item in items:
        if not _GLOB.fullmatch(item.text()):
            raise item.error(
                f'{quoted(item.text())} is no namespace or glob; write a list such as [ml, "team-*"]'
            )
    return tuple(item.text() for item in items)


def _selector(field: _PolicyValue) -> LabelSelector:
    labels, expressions = field.fields("matchLabels", "matchExpressions")
    requirements = []
    for expression in expressions.items():
        key, operator, values = expression.fields("key", "operator", "values")
        texts = tuple(value.text() for value in values.items())
        requirements.append(LabelSelectorRequirement(key.text(), operator.text(), texts))
    selector = LabelSelector({k: value.text() for k, value in labels.members().items()}, tuple(requirements))
    for finding in selector_findings(selector):
        raise error_at(field.place.line_of(finding.path), f"{field.path}.{finding}")
    return selector
