"""Give manifests the verdicts that the server would, without submitting them."""

from __future__ import annotations

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

from admission.cli.api_flags import add_api_flags, connect
from admission.cli.parser import Parser, UsageError
from admission.cli.rule_flags import add_rule_flags, settings_from
from admission.cluster import Json
from admission.config import resource_groups
from admission.findings import quoted
from admission.kube import names
from admission.reports import crds, output
from admission.reports.check import CheckRun
from admission.reports.dump import as_yaml
from admission.reports.inputs import Manifest, read_inputs
from admission.reports.judge import Judge
from admission.reports.kinds import Identity
from admission.reports.outcome import Fault, Outcome
from admission.reports.sarif import as_sarif
from admission.settings import Settings
from admission.volcano.schema import MalformedSchema


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] PATH..."
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a YAML or JSON file, a folder, or - for standard input")
    add(
        "-o",
        "--output",
        choices=("text", "json", "github", "sarif"),
        default="text",
        help="the format of the output (default text)",
    )
    add(
        "-n",
        "--namespace",
        type=namespace_name,
        metavar="NAME",
        help="for objects that name none (default: with --cluster the context's, else default)",
    )
    parser.add_switch("--strict", "exit 1 on a warning too")
    parser.add_switch("--show-patched", "print the objects after defaulting")
    parser.add_switch("--cluster", "lay the inputs over the cluster's real state, which is only read")
    parser.add_switch(
        "--complete", "the inputs are the whole cluster, so a queue or template that they lack is missing"
    )
    add(
        "--crds",
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder of CRDs to take the schemas from (repeatable; default: our own description)",
    )
    parser.add_switch("--allow-empty", "exit 0 when the inputs hold no Kubernetes object")
    add("--admission-conf", type=Path, metavar="FILE", help="the server's resource groups for pods")
    add_rule_flags(parser)
    add_api_flags(parser)


def run(flags: Namespace) -> int:
    if flags.show_patched and flags.output not in ("text", "json"):
        raise UsageError("--show-patched goes with --output text or json")
    if (flags.kubeconfig or flags.master) and not flags.cluster:
        raise UsageError("--kubeconfig and --master have no effect without --cluster")
    if flags.context and not flags.cluster:
        raise UsageError("--context has no effect without --cluster")
    if flags.complete and flags.cluster:
        raise UsageError(
            "--complete says that the inputs are the whole cluster, so it can't go with --cluster"
        )
    settings, outcome = settings_from(flags), Outcome()
    schemas = _schemas_in(flags.crds)
    groups = () if flags.admission_conf is None else _resource_groups(flags.admission_conf)

    def judge_under(settings: Settings) -> Judge:
        judge = Judge(settings, complete=flags.cluster or flags.complete, is_live=flags.cluster)
        judge.stores.cluster.resource_groups = groups
        return judge

    manifests = list(read_inputs(flags.paths, outcome))
    if manifests and flags.cluster:
        _check_against_cluster(flags, settings, judge_under, manifests, schemas, outcome)
    elif manifests:
        judge = judge_under(settings)
        _finish(CheckRun(judge, manifests, flags.namespace or "default", outcome, offline=True), {}, schemas)
    elif not (outcome.faults or flags.allow_empty):
        outcome.faults.append(
            Fault("", 0, "nothing to check: the input has no object with apiVersion and kind")
        )
    _report(outcome, flags)
    return outcome.exit_status(strict=flags.strict)


def _check_against_cluster(
    flags: Namespace,
    settings: Settings,
    judge_under: Callable[[Settings], Judge],
    manifests: list[Manifest],
    schemas: crds.Schemas,
    outcome: Outcome,
) -> None:
    # These are imported here, so that an offline run starts sooner.
    import asyncio

    from admission.cluster.releases import with_releases
    from admission.reports import live

    async def check() -> None:
        async with connect(flags, interactive=True) as client:
            judge = judge_under(await with_releases(settings, client))
            namespace = flags.namespace or client.credentials.namespace or "default"
            checking = CheckRun(judge, manifests, namespace, outcome)
            reviewed = [subject for subject, _ in checking.subjects() if subject.reviewed_as is not None]
            namespaces = sorted({each.namespace for each in reviewed if names.is_dns_label(each.namespace)})
            outcome.notes += await live.fill(client, judge, judge.caches(), namespaces=namespaces)
            outcome.rules_left_out = judge.rules_left_out
            kinds = {(subject.api_version, subject.kind) for subject in reviewed} - schemas.keys()
            served = await live.schemas(client, kinds, outcome.notes)
            existing = await live.existing(client, checking.subjects(), outcome.notes)
        _finish(checking, existing, served | schemas)

    asyncio.run(check())


def _schemas_in(paths: list[str]) -> crds.Schemas:
    """The schemas of the CRDs that `--crds` names."""
    schemas: crds.Schemas = {}
    for path in paths:
        reading = Outcome()
        found = crds.in_manifests(manifest.obj for manifest in read_inputs([path], reading))
        for file, line, message in reading.faults:
            raise UsageError(f"--crds: {file}{f':{line}' if line else ''}: {message}")
        if not found:
            raise UsageError(f"--crds: {path} holds no CustomResourceDefinition with a schema")
        schemas |= found
    return schemas


def _finish(checking: CheckRun, existing: Mapping[Identity, Json], schemas: crds.Schemas) -> None:
    try:
        checking.run(existing, schemas)
    except MalformedSchema as error:
        raise UsageError(str(error)) from None


def _report(outcome: Outcome, flags: Namespace) -> None:
    if flags.output == "json":
        objects = {"objects": outcome.patched} if flags.show_patched else {}
        output.write(output.as_json(outcome, **objects), sys.stdout)
    elif flags.output == "sarif":
        output.write(as_sarif(outcome), sys.stdout)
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


def namespace_name(text: str) -> str:
    """The type of an argument that names a namespace."""
    if not names.is_dns_label(text):
        raise ArgumentTypeError(f"{quoted(text)} must be {names.DNS_LABEL}")
    return text
