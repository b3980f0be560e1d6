"""The objects that `-f` names, for the commands that look them up in a cluster."""

from collections.abc import Callable, Iterator, Sequence

from admission import kinds
from admission.check.inputs import Manifest
from admission.cli.manifests import manifests_in
from admission.errors import UsageError
from admission.explain.target import Target
from admission.findings import quoted
from admission.judge.identity import identity
from admission.kinds import ApiKind
from admission.kube import names

_NO_WORK = (kinds.QUEUE, kinds.JOB_TEMPLATE, kinds.HYPER_NODE, kinds.COMMAND)


def is_work(kind: ApiKind) -> bool:
    """Whether a kind that we review has pods."""
    return kind not in _NO_WORK


def is_work_or_queue(kind: ApiKind) -> bool:
    return is_work(kind) or kind is kinds.QUEUE


def targets_in(paths: Sequence[str], is_wanted: Callable[[ApiKind], bool], what: str) -> list[Target]:
    """The objects of the wanted kinds in the paths. Raises UsageError if there are paths, but no `what`."""
    targets = list(dict.fromkeys(_targets(manifests_in(paths, "-f"), is_wanted)))
    if paths and not targets:
        raise UsageError(f"-f: the input has no {what}")
    return targets


def _targets(manifests: Sequence[Manifest], is_wanted: Callable[[ApiKind], bool]) -> Iterator[Target]:
    for manifest in manifests:
        subject = identity(manifest.obj)
        if subject.reviewed_as is None or not is_wanted(kind := subject.reviewed_as.api):
            continue
        where = f"{manifest.file}:{manifest.place.line}"
        if subject.namespace and not names.is_dns_label(subject.namespace):
            raise UsageError(
                f"-f: {where}: the namespace {quoted(subject.namespace)} must be {names.DNS_LABEL}"
            )
        if not subject.name:
            raise UsageError(
                f"-f: {where}: this {kind.kind} has no name to look it up by; use -l or KIND/NAME"
            )
        group, _, version = kind.api_version.rpartition("/")
        yield Target(
            f"{kind.plural}.{version}.{group}" if group else kind.plural, subject.name, subject.namespace
        )
