"""Give manifests the verdicts that the server would, without submitting them."""

from __future__ import annotations

import sys
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from admission.cli.api_flags import add_api_flags, connect
from admission.cli.parser import Parser, UsageError
from admission.cli.rule_flags import add_rule_flags, settings_from
from admission.config import resource_groups
from admission.findings import quoted
from admission.kube import names
from admission.reports import output
from admission.reports.check import CheckRun
from admission.reports.dump import as_yaml
from admission.reports.inputs import Manifest, read_inputs
from admission.reports.judge import Judge
from admission.reports.outcome import Fault, Outcome


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] PATH..."
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a YAML or JSON file, a folder, or - for standard input")
    add("-o", "--output", choices=("text", "json", "github"), default="text")
    add(
        "-n",
        "--namespace",
        type=_namespace,
        metavar="NAME",
        help="for objects that name none (default: with --cluster the context's, else default)",
    )
    parser.add_switch("--strict", "exit 1 on a warning too")
    parser.add_switch("--show-patched", "print the objects after defaulting")
    parser.add_switch("--cluster", "lay the inputs over the cluster's real state, which is only read")
    parser.add_switch("--allow-empty", "exit 0 when the inputs hold no Kubernetes object")
    add("--admission-conf", type=Path, metavar="FILE", help="the server's resource groups for pods")
    add_rule_flags(parser)
    add_api_flags(parser)


def run(flags: Namespace) -> int:
    if flags.show_patched and flags.output == "github":
        raise UsageError("--show-patched goes with --output text or json")
    if (flags.kubeconfig or flags.master) and not flags.cluster:
        raise UsageError("--kubeconfig and --master have no effect without --cluster")
    if flags.context and not flags.cluster:
        raise UsageError("--context has no effect without --cluster")
    judge, outcome = Judge(settings_from(flags), complete=flags.cluster), Outcome()
    if flags.admission_conf is not None:
        judge.stores.cluster.resource_groups = _resource_groups(flags.admission_conf)
    manifests = list(read_inputs(flags.paths, outcome))
    if manifests and flags.cluster:
        _check_against_cluster(flags, judge, manifests, outcome)
    elif manifests:
        CheckRun(judge, manifests, flags.namespace or "default", outcome).run()
    elif not (outcome.faults or flags.allow_empty):
        outcome.faults.append(
            Fault("", 0, "nothing to check: the input has no object with apiVersion and kind")
        )
    _report(outcome, flags)
    return outcome.exit_status(strict=flags.strict)


def _check_against_cluster(
    flags: Namespace, judge: Judge, manifests: list[Manifest], outcome: Outcome
) -> None:
    # An offline run must not pay for these imports.
    import asyncio

    from admission.cluster.api_version import with_kubernetes_version
    from admission.reports import live

    async def check() -> None:
        async with connect(flags, interactive=True) as client:
            cluster = judge.stores.cluster
            cluster.settings = await with_kubernetes_version(cluster.settings, client)
            namespace = flags.namespace or client.credentials.namespace or "default"
            checking = CheckRun(judge, manifests, namespace, outcome)
            outcome.notes += await live.fill(client, judge, judge.caches())
            existing = await live.existing(client, checking.subjects(), outcome.notes)
        checking.run(existing)

    asyncio.run(check())


def _report(outcome: Outcome, flags: Namespace) -> None:
    if flags.output == "json":
        objects = {"objects": outcome.patched} if flags.show_patched else {}
        output.write(output.as_json(outcome, **objects), sys.stdout)
    elif flags.output == "github":
        output.write("\n".join(output.github_lines(outcome)), sys.stdout)
    elif flags.show_patched:
        print(as_yaml(outcome.patched), flush=True)
        output.write_text(outcome, sys.stderr)
    else:
        output.write_text(outcome, sys.stdout)


def _resource_groups(path: Path) -> tuple[resource_groups.ResourceGroup, ...]:
    try:
        return resource_groups.parse(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: can't be read: {error.strerror}") from None
    except resource_groups.ConfigurationError as error:
        raise UsageError(f"{path}: {error}") from None


def _namespace(text: str) -> str:
    if not names.is_dns_label(text):
        raise ArgumentTypeError(f"{quoted(text)} must be {names.DNS_LABEL}")
    return text
