"""The flags that decide verdicts, which every command that runs rules takes alike."""

import logging
import re
from argparse import ArgumentTypeError, Namespace
from fractions import Fraction
from pathlib import Path

from admission.cli.parser import Parser, boolean, positive, seconds
from admission.documents.errors import ConfigurationError, read_file
from admission.errors import UsageError
from admission.findings import quoted
from admission.judge import policy
from admission.judge.catalog import mode_problem, rule_problem
from admission.kube import names, quantity
from admission.kube.checks.metadata import label_findings
from admission.kube.resource_names import is_scheduled
from admission.settings import Mode, Policy, RootCapacity, Settings
from admission.volcano import versions

log = logging.getLogger(__name__)

_DEFAULTS = Settings()
_CHART_CONFIG = _DEFAULTS.scheduler_config.partition("/")[2]


def add_rule_flags(parser: Parser) -> None:
    """Add the flags that `settings_from` reads."""
    parser.add_argument(
        "--rule",
        type=_rule_modes,
        action="extend",
        default=[],
        metavar="ID=MODE",
        help="set a rule to off, warn or enforce (repeatable); `vc-admission rules` lists them",
    )
    parser.add_argument(
        "--policy",
        type=optional_file,
        metavar="FILE",
        help="a file of rule modes, for the cluster and by namespace; serve reloads it",
    )
    parser.add_argument(
        "--volcano-version",
        type=_volcano_release,
        metavar="1.N[.P]",
        help="the cluster's Volcano; without a patch number, the laxest one decides"
        f" (default: what its CRDs show; without a cluster, {_DEFAULTS.volcano})",
    )
    parser.add_argument(
        "--kubernetes-version",
        type=_kubernetes_version,
        metavar="1.N",
        help="the cluster's Kubernetes (default: ask the API server; without one, a recent version)",
    )
    parser.add_switch(
        "--namespace-queues",
        "work for the default queue goes to the queue that its Namespace's annotation names"
        " (default: for serve, whether it serves /podgroups/mutate; else true)",
        None,
    )
    parser.add_argument(
        "--scheduler-name",
        action="append",
        metavar="NAME",
        help="a scheduler whose pods are checked (repeatable); Jobs default to the first (default volcano)",
    )
    parser.add_argument(
        "--webhook-namespace", metavar="NAME", help="where Volcano's scheduler runs (default volcano-system)"
    )
    parser.add_argument(
        "--max-queue-depth",
        type=positive,
        default=_DEFAULTS.max_queue_depth,
        metavar="N",
        help="levels of queues below root (default %(default)s)",
    )
    parser.add_switch(
        "--enable-root-queue-protection", "refuse changes to root's resources (default true)", True
    )
    parser.add_switch("--enable-queue-allocated-pods-check", "refuse to delete a queue that has pods")
    parser.add_argument(
        "--root-capacity",
        type=_root_capacity,
        default="infinite",
        metavar="LIMIT",
        help="what the cluster may grow to: infinite (the default), actual, 120%%, or cpu=4000,memory=32Ti",
    )
    parser.add_argument(
        "--scheduler-config",
        type=_object_key,
        metavar="NAMESPACE/NAME",
        help=f"the scheduler's ConfigMap (default {_CHART_CONFIG} in --webhook-namespace)",
    )
    parser.add_argument(
        "--feature-gates",
        type=_feature_gates,
        action="extend",
        default=[],
        metavar="NAME=BOOL,...",
        help="SchedulingGatesQueueAdmission has an effect; any other is accepted",
    )


def settings_from(flags: Namespace) -> Settings:
    """The settings that the parsed flags give. Raises `UsageError` if the policy file can't be used."""
    gates = dict(flags.feature_gates)
    namespace = flags.webhook_namespace or _DEFAULTS.webhook_namespace
    volcano: versions.Release = flags.volcano_version or _DEFAULTS.volcano
    if volcano.is_newer:
        log.warning(
            "Volcano %s is newer than vc-admission knows: it is judged as %s, except that unknown plugins,"
            " plugin flags, events and actions pass",
            volcano,
            versions.show(versions.LATEST),
        )
    return Settings(
        scheduler_names=tuple(flags.scheduler_name or _DEFAULTS.scheduler_names),
        webhook_namespace=namespace,
        volcano_version=volcano.version,
        volcano_patch=volcano.patch,
        volcano_source="flag" if flags.volcano_version else "assumed",
        kubernetes_version=flags.kubernetes_version,
        namespace_queues=_namespace_queues(flags),
        max_queue_depth=flags.max_queue_depth,
        root_queue_protection=flags.enable_root_queue_protection,
        queue_allocated_pods_check=flags.enable_queue_allocated_pods_check,
        queue_allocation_gate=gates.get("SchedulingGatesQueueAdmission", gates.get("AllAlpha", False)),
        root_capacity=flags.root_capacity,
        scheduler_config=flags.scheduler_config or f"{namespace}/{_CHART_CONFIG}",
        rule_overrides=dict(flags.rule),
        policy=_policy(flags),
    )


def optional_file(text: str) -> Path | None:
    """The type of a flag that names a file. An empty value is none, as it is in Go."""
    return Path(text) if text else None


def _policy(flags: Namespace) -> Policy:
    if flags.policy is None:
        return Policy()
    try:
        parsed = policy.parse(read_file(flags.policy))
    except ConfigurationError as error:
        raise UsageError(f"{flags.policy}: {error}") from None
    policy.warn_of_masked_modes(parsed, dict(flags.rule))
    return parsed


def _namespace_queues(flags: Namespace) -> bool:
    if flags.namespace_queues is not None:
        return bool(flags.namespace_queues)
    # Only `serve` has --enabled-admission. The other commands assume our manifests, which hook the path.
    return "enabled_admission" not in flags or "/podgroups/mutate" in flags.enabled_admission


def _pairs(text: str, form: str) -> list[tuple[str, str]]:
    pairs = [item.partition("=") for item in text.split(",") if item.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ArgumentTypeError(f"{quoted(text)} is not of the form {form}")
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def _feature_gates(text: str) -> list[tuple[str, bool]]:
    return [(name, boolean(value)) for name, value in _pairs(text, "NAME=true,NAME=false")]


def rule_id(text: str) -> str:
    """The type of an argument that names a rule."""
    if problem := rule_problem(text):
        raise ArgumentTypeError(problem)
    return text


def labels(text: str) -> list[tuple[str, str]]:
    """The type of an argument that gives labels."""
    pairs = _pairs(text, "KEY=VALUE,KEY=VALUE")
    for finding in label_findings(dict(pairs), ""):
        raise ArgumentTypeError(finding.message)
    return pairs


def _rule_modes(text: str) -> list[tuple[str, Mode]]:
    pairs = _pairs(text, "ID=off, ID=warn or ID=enforce")
    for name, mode in pairs:
        if problem := rule_problem(name) or mode_problem(name, mode):
            raise ArgumentTypeError(problem)
    return [(name, Mode(mode)) for name, mode in pairs]


def _root_capacity(text: str) -> RootCapacity:
    text = text.strip()
    if text in ("infinite", "actual"):
        return RootCapacity(share=Fraction(1) if text == "actual" else None)
    if (percentage := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?%", text)) and float(percentage[1]):
        return RootCapacity(share=Fraction(percentage[1]) / 100)
    figures = {}
    for name, written in _pairs(text or "nothing", "infinite, actual, 120% or cpu=4000,memory=32Ti"):
        if not is_scheduled(name):
            raise ArgumentTypeError(f"{quoted(name)} is not a resource such as cpu, memory or nvidia.com/gpu")
        if (amount := quantity.parse(written)) is None or amount < 0:
            raise ArgumentTypeError(f"{quoted(written)} is not a quantity such as 4000 or 32Ti")
        figures[name] = amount
    return RootCapacity(figures=figures)


def _object_key(text: str) -> str:
    namespace, _, name = text.partition("/")
    if not (names.is_dns_label(namespace) and names.is_dns_subdomain(name)):
        raise ArgumentTypeError(f"{quoted(text)} is not of the form NAMESPACE/NAME")
    return text


def _release(text: str) -> versions.Release | None:
    """Reads 1.14, 1.14.2, and image tags such as v1.14.2-rc.1."""
    match = re.fullmatch(r"v?([0-9]{1,3})\.([0-9]{1,3})(?:\.([0-9]{1,9})(?![0-9]).*)?", text.strip())
    if match is None:
        return None
    return versions.Release((int(match[1]), int(match[2])), int(match[3]) if match[3] else None)


def _volcano_release(text: str) -> versions.Release:
    if (release := _release(text)) is None or release.version < versions.OLDEST:
        oldest = versions.show(versions.OLDEST)
        raise ArgumentTypeError(f"{quoted(text)} is not a version from {oldest} on, such as 1.14 or 1.14.2")
    return release


def _kubernetes_version(text: str) -> versions.Version:
    if (release := _release(text.strip().removesuffix("+"))) is None:
        raise ArgumentTypeError(f"{quoted(text)} is not a version such as 1.33 or v1.33.4")
    return release.version


def add_grace(parser: Parser) -> None:
    parser.add_argument(
        "--grace",
        type=seconds,
        default="30s",
        metavar="DURATION",
        help="how long a step may take before it counts as stalled (default %(default)s)",
    )
