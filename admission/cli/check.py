"""Give manifests the verdicts that the server would, without submitting them."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from admission.check import output
from admission.check.dump import as_yaml
from admission.check.inputs import Manifest, read_inputs
from admission.check.manifests import CheckRun
from admission.check.outcome import Fault, Outcome
from admission.check.sarif import as_sarif
from admission.cli.api_flags import add_api_flags, connect
from admission.cli.parser import Parser, UsageError, namespace_name
from admission.cli.rule_flags import add_rule_flags, settings_from
from admission.documents.errors import ConfigurationError, read_file
from admission.judge.objects import Judge
from admission.settings import Settings
from admission.terminal import write
from admission.volcano import resource_groups
from admission.volcano.schema import MalformedSchema
from admission.volcano.schema import sources as crds


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] PATH..."
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a YAML or JSON file, a folder, or - for standard input")
    parser.add_output("json", "github", "sarif")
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
    if flags.admission_conf is not None:
        settings = replace(settings, resource_groups=_resource_groups(flags.admission_conf))
    manifests = list(read_inputs(flags.paths, outcome))
    try:
        if manifests and flags.cluster:
            _check_against_cluster(flags, settings, manifests, schemas, outcome)
        elif manifests:
            judge = Judge(settings, complete=flags.complete)
            CheckRun(judge, manifests, flags.namespace or "default", outcome, offline=True).run({}, schemas)
    except MalformedSchema as error:
        raise UsageError(str(error)) from None
    if not (manifests or outcome.faults or flags.allow_empty):
        outcome.faults.append(
            Fault("", 0, "nothing to check: the input has no object with apiVersion and kind")
        )
    _report(outcome, flags)
    return outcome.exit_status(strict=flags.strict)


def _check_against_cluster(
    flags: Namespace, settings: Settings, manifests: list[Manifest], schemas: crds.Schemas, outcome: Outcome
) -> None:
    # These are imported here, so that an offline run starts sooner.
    import asyncio

    from admission.check.in_cluster import read_cluster
    from admission.check.what_if import what_if
    from admission.judge.reader import Reader
    from admission.judge.releases import with_releases

    async def check() -> None:
        async with connect(flags, interactive=True) as client:
            judge = Judge(await with_releases(settings, client), complete=True, is_live=True)
            checking = CheckRun(
                judge, manifests, flags.namespace or client.credentials.namespace or "default", outcome
            )
            reader = Reader(client)
            found = await read_cluster(reader, judge, checking.subjects(), schemas, outcome.notes)
            outcome.rules_left_out, before = judge.rules_left_out, judge.stores.snapshot()
            checking.run(*found)
            await what_if(reader, judge, before, checking.changes(), outcome)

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


def _report(outcome: Outcome, flags: Namespace) -> None:
    if flags.output == "json":
        objects = {"objects": outcome.patched} if flags.show_patched else {}
        write(output.as_json(outcome, **objects), sys.stdout)
    elif flags.output == "sarif":
        write(as_sarif(outcome), sys.stdout)
    elif flags.output == "github":
        write("\n".join(output.github_lines(outcome)), sys.stdout)
    elif flags.show_patched:
        print(as_yaml(outcome.patched), flush=True)
        output.write_text(outcome, sys.stderr)
    else:
        output.write_text(outcome, sys.stdout)


def _resource_groups(path: Path) -> tuple[resource_groups.ResourceGroup, ...]:
    try:
        return resource_groups.parse(read_file(path))
    except ConfigurationError as error:
        raise UsageError(f"{path}: {error}") from None
