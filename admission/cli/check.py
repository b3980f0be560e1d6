"""Give manifests the verdicts that the server would, without submitting them."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from admission.check import output
from admission.check.inputs import Manifest, read_inputs
from admission.check.manifests import CheckRun
from admission.check.outcome import Fault, Outcome
from admission.check.repository import NoRepository, surroundings
from admission.check.sarif import as_sarif
from admission.cli.api_flags import add_api_flags, connect, namespace_of
from admission.cli.manifests import manifests_in
from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags, settings_from
from admission.documents.errors import ConfigurationError, read_file
from admission.documents.writer import as_yaml, in_format
from admission.errors import UsageError
from admission.judge.objects import Judge
from admission.kube import selectors
from admission.settings import Settings
from admission.terminal import write
from admission.volcano import resource_groups
from admission.volcano.schema import MalformedSchema
from admission.volcano.schema import sources as crds


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] PATH..."
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="the same as -f PATH")
    parser.add_files("what to check")
    parser.add_selector("pass over the objects that lack these labels, as kubectl apply would")
    parser.add_output("json", "yaml", "github", "sarif")
    parser.add_namespace("for objects that name none (default: with --cluster the context's, else default)")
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
    parser.add_switch(
        "--git",
        "for a Git hook: count the Queues, quotas and the like in the repository's other files, and pass over"
        " broken files that are not for Volcano",
    )
    add("--admission-conf", type=Path, metavar="FILE", help="the server's resource groups for pods")
    add_rule_flags(parser)
    add_api_flags(parser)


def run(flags: Namespace) -> int:
    if not (paths := flags.paths + flags.filename):
        raise UsageError("name what to check: a PATH, or - for standard input")
    if flags.show_patched and flags.output not in ("text", "json", "yaml"):
        raise UsageError("--show-patched goes with --output text, json or yaml")
    if (flags.kubeconfig or flags.master) and not flags.cluster:
        raise UsageError("--kubeconfig and --master have no effect without --cluster")
    logins = {"--context": flags.context, "--user": flags.user, "--token": flags.token, "--as": flags.as_user}
    for flag, value in logins.items():
        if value and not flags.cluster:
            raise UsageError(f"{flag} has no effect without --cluster")
    if flags.complete and flags.cluster:
        raise UsageError(
            "--complete says that the inputs are the whole cluster, so it can't go with --cluster"
        )
    settings, outcome = settings_from(flags), Outcome()
    schemas = _schemas_in(flags.crds)
    if flags.admission_conf is not None:
        settings = replace(settings, resource_groups=_resource_groups(flags.admission_conf))
    read = list(read_inputs(paths, outcome, ("volcano", *settings.scheduler_names) if flags.git else ()))
    manifests = [each for each in read if selectors.selects(flags.selector, each.obj)]
    if passed_over := len(read) - len(manifests):
        outcome.skipped["without those labels"] = passed_over
    try:
        if manifests and flags.cluster:
            _check_against_cluster(flags, settings, manifests, schemas, outcome)
        elif manifests:
            judge = Judge(settings, complete=flags.complete)
            others = surroundings(read, judge, outcome) if flags.git else []
            namespace = flags.namespace or "default"
            CheckRun(judge, manifests, namespace, outcome, offline=True, surroundings=others).run({}, schemas)
    except MalformedSchema as error:
        raise UsageError(str(error)) from None
    except NoRepository as error:
        raise UsageError(f"--git: {error}") from None
    if not (manifests or outcome.faults or flags.allow_empty):
        lacking = "those labels" if read else "apiVersion and kind"
        outcome.faults.append(Fault("", 0, f"nothing to check: the input has no object with {lacking}"))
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
            checking = CheckRun(judge, manifests, namespace_of(flags, client), outcome)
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
        found = crds.in_manifests(manifest.obj for manifest in manifests_in([path], "--crds"))
        if not found:
            raise UsageError(f"--crds: {path} holds no CustomResourceDefinition with a schema")
        schemas |= found
    return schemas


def _report(outcome: Outcome, flags: Namespace) -> None:
    if flags.output in ("json", "yaml"):
        objects = {"objects": outcome.patched} if flags.show_patched else {}
        write(in_format(output.as_json(outcome, **objects), flags.output), sys.stdout)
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
