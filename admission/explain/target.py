"""The objects that a command line names."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import NamedTuple

from admission import kinds
from admission.errors import UsageError
from admission.findings import quoted
from admission.judge.discovery import Discovery
from admission.judge.reader import Absent, Reader
from admission.kinds import ApiKind
from admission.kube import names, selectors
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector

# Where a word fits several kinds, as `job` does, these come first.
_OWN_KINDS = (kinds.JOB, kinds.POD_GROUP, kinds.POD, kinds.JOB_FLOW, kinds.CRON_JOB, kinds.QUEUE)


class Target(NamedTuple):
    """An object as a user names it."""

    # Its kind, in any of kubectl's spellings.
    word: str
    name: str
    # Empty for the command's own namespace.
    namespace: str = ""


class FoundTarget(NamedTuple):
    """A stored object that a command line names, with its kind."""

    kind: ApiKind
    obj: Json


def parse_targets(words: Sequence[str]) -> list[Target]:
    """The objects in `KIND/NAME...` or in `KIND NAME...`."""
    if len(words) > 1 and "/" not in words[0]:
        words = [f"{words[0]}/{name}" for name in words[1:]]
    targets = []
    for written in words:
        if len(parts := written.split("/")) != 2 or not all(parts):
            raise UsageError(f"{quoted(written)} is not one KIND/NAME, such as vcjob/train")
        if not names.is_dns_subdomain(parts[1]):
            raise UsageError(f"the name {quoted(parts[1])} must be {names.DNS_SUBDOMAIN}")
        targets.append(Target(*parts))
    return targets


class Finder:
    """A reader of the stored objects that a command line names. Its methods raise UsageError."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._discovery = reader, Discovery(reader)

    async def named(self, word: str, namespace: str, name: str) -> FoundTarget:
        """The first object of that name among the kinds that the word may mean."""
        tried: dict[tuple[str, str], tuple[ApiKind, Absent]] = {}
        async for kind in self.meant_by(word):
            if kind.key not in tried:
                if not isinstance(found := await self._reader.get(kind, namespace, name), Absent):
                    return FoundTarget(kind, found)
                tried[kind.key] = kind, found
        kind, absent = next(iter(tried.values()))
        if absent is Absent.FORBIDDEN:
            raise UsageError(f"no permission to get {kind.within(namespace)}")
        what = "Volcano Job" if kind is kinds.JOB else kind.kind
        where = f" in namespace {namespace}; -n names another" if kind.namespaced else ""
        raise UsageError(f"there is no {what} {quoted(name)}{where}")

    async def labelled(self, word: str, namespace: str, selector: LabelSelector) -> list[FoundTarget]:
        """The objects with these labels, of the first kind that the word may mean. No namespace is all."""

        def keep(obj: Json) -> FoundTarget | None:
            return FoundTarget(kind, obj) if selectors.selects(selector, obj) else None

        async with aclosing(self.meant_by(word)) as meant:
            kind = await anext(meant)
        if (found := await self._reader.collect(kind, namespace, keep)) is None:
            raise UsageError(f"no permission to list {kind.within(namespace)}")
        return found

    async def meant_by(self, word: str) -> AsyncGenerator[ApiKind, None]:
        """The kinds that the word may mean, of which there is at least one."""
        own = [kind for kind in _OWN_KINDS if kind.is_spelled(word)]
        for kind in own:
            yield kind
        served = [kind for kind in await self._discovery.spelled(word) if kind.namespaced]
        if not (own or served):
            raise UsageError(
                f"the cluster has no kind of work called {quoted(word)}; name one such as vcjob, pod,"
                " deployment or queue"
            )
        for kind in served:
            yield kind
