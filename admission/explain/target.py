"""The object that a command line names."""

from collections.abc import AsyncIterator, Sequence

from admission import kinds
from admission.findings import quoted
from admission.judge.discovery import Discovery
from admission.judge.reader import Absent, Reader
from admission.kinds import ApiKind
from admission.kube import names
from admission.kube.decoding import Json

# Where a word fits several kinds, as `job` does, these come first.
_OWN_KINDS = (kinds.JOB, kinds.POD_GROUP, kinds.POD, kinds.JOB_FLOW, kinds.CRON_JOB, kinds.QUEUE)


class TargetError(Exception):
    """The object can't be explained. The message is the one line that the user sees."""


def parse_target(words: Sequence[str]) -> tuple[str, str]:
    """The word for the kind, and the name, in `KIND/NAME` or `KIND NAME`."""
    parts = "/".join(words).split("/")
    if len(parts) != 2 or not all(parts):
        raise TargetError(f"{quoted(' '.join(words))} is not one KIND/NAME, such as vcjob/train")
    word, name = parts
    if not names.is_dns_subdomain(name):
        raise TargetError(f"the name {quoted(name)} must be {names.DNS_SUBDOMAIN}")
    return word, name


async def find_target(reader: Reader, word: str, namespace: str, name: str) -> Json:
    """The first object of that name among the kinds that the word may mean."""
    tried: dict[tuple[str, str], tuple[ApiKind, Absent]] = {}
    async for kind in _meant_by(reader, word):
        if kind.key not in tried:
            if not isinstance(found := await reader.get(kind, namespace, name), Absent):
                reader.forbidden.clear()
                return found
            tried[kind.key] = kind, found
    if not tried:
        raise TargetError(
            f"the cluster has no kind of work called {quoted(word)}; name one such as vcjob, pod, deployment"
            " or queue"
        )
    kind, absent = next(iter(tried.values()))
    if absent is Absent.FORBIDDEN:
        raise TargetError(f"no permission to get {kind.within(namespace)}")
    what = "Volcano Job" if kind is kinds.JOB else kind.kind
    where = f" in namespace {namespace}; -n names another" if kind.namespaced else ""
    raise TargetError(f"there is no {what} {quoted(name)}{where}")


async def _meant_by(reader: Reader, word: str) -> AsyncIterator[ApiKind]:
    for kind in _OWN_KINDS:
        if kind.is_spelled(word):
            yield kind
    for kind in await Discovery(reader).spelled(word):
        if kind.namespaced:
            yield kind
