"""The difference between the placeholders that exist and those that are wanted, kept up one pod at a time."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field

from cachetools import TTLCache

from admission.scale_up.caches import Placeholder
from admission.scale_up.templates import Template, names_of
from informers.store import Store, object_key

# How long a write is remembered, in case a relist skips over it.
RECENT_SECONDS = 30


@dataclass
class GangDifference:
    """One gang's placeholders, by name."""

    templates: Mapping[Template, int] = field(default_factory=dict)
    wanted: dict[str, Template] = field(default_factory=dict)
    # Those that exist, apart from any that is being deleted.
    present: set[str] = field(default_factory=set)
    missing: OrderedDict[str, Template] = field(default_factory=OrderedDict)
    unmarked: OrderedDict[str, Placeholder] = field(default_factory=OrderedDict)
    surplus: OrderedDict[str, Placeholder] = field(default_factory=OrderedDict)


class Standing:
    """What exists is what the cache has, corrected by the writes that the watch has yet to show."""

    def __init__(self, store: Store[Placeholder], namespace: str) -> None:
        self._store, self._namespace = store, namespace
        # The placeholders that we have written, by name.
        self._written: TTLCache[str, Placeholder] = TTLCache(2**20, RECENT_SECONDS)
        # The UIDs of deleted placeholders. An answer or an event about one may still arrive.
        self._gone: TTLCache[str, None] = TTLCache(2**20, RECENT_SECONDS)
        # By the UIDs of the gangs' PodGroups.
        self._gangs: dict[str, GangDifference] = {}
        store.observe(self._changed)

    def gangs(self) -> list[str]:
        """The gangs that have or want placeholders."""
        return list(self._gangs)

    def of(self, gang: str) -> GangDifference:
        return self._gangs.get(gang) or GangDifference()

    def want(self, gang: str, templates: Mapping[Template, int]) -> None:
        if templates != (difference := self.of(gang)).templates:
            self._gangs[gang], before = difference, difference.wanted
            difference.templates, difference.wanted = templates, names_of(templates)
            for name in before | difference.wanted:
                self._compare(gang, name)

    def recount(self) -> None:
        """Compare everything again. What is remembered of our own writes expires without an event."""
        for gang, difference in list(self._gangs.items()):
            for name in [*difference.wanted, *difference.present]:
                self._compare(gang, name)
        for pod in self._store.values():
            self._compare(pod.gang, pod.name)

    def written(self, pod: Placeholder) -> None:
        cached = self._store.get(object_key(self._namespace, pod.name))
        if pod.uid not in self._gone and (
            cached is None or cached.uid != pod.uid or cached.marked < pod.marked
        ):
            self._written[pod.name] = pod
        self._compare(pod.gang, pod.name)

    def deleted(self, pod: Placeholder) -> None:
        self._gone[pod.uid] = None
        self._compare(pod.gang, pod.name)

    def _changed(self, old: Placeholder | None, new: Placeholder | None) -> None:
        if old is not None and (new is None or new.uid != old.uid):
            self._gone[old.uid] = None
        written = self._written.get(new.name) if new is not None else None
        if (
            new is not None
            and written is not None
            and written.uid == new.uid
            and written.marked <= new.marked
        ):
            del self._written[new.name]
        for pod in filter(None, (old, new)):
            self._compare(pod.gang, pod.name)

    def _compare(self, gang: str, name: str) -> None:
        known = (self._written.get(name), self._store.get(object_key(self._namespace, name)))
        pod = next(
            (each for each in known if each and each.gang == gang and each.uid not in self._gone), None
        )
        difference = self._gangs[gang] = self.of(gang)
        difference.present.discard(name)
        for each in (difference.missing, difference.unmarked, difference.surplus):
            each.pop(name, None)
        if pod is None and name in difference.wanted:
            difference.missing[name] = difference.wanted[name]
        elif pod is not None and not pod.terminating:
            difference.present.add(name)
            if name not in difference.wanted:
                difference.surplus[name] = pod
            elif not pod.marked:
                difference.unmarked[name] = pod
        if not (difference.wanted or difference.present or difference.missing):
            del self._gangs[gang]
