"""Tells people what happens to each gang: an Event on its Job or PodGroup, a log line and a count."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping

from admission import kinds
from admission.names import GIVE_UP_AFTER, EventKey, Reason
from admission.process.events import EventRecorder
from admission.scale_up.caches import Group
from admission.scale_up.clocks import GiveUpClock
from admission.scale_up.decision import DecisionBounds, GangState, Record, is_settled
from admission.scale_up.gangs import WaitingGang
from informers.errors import ApiError

log = logging.getLogger(__name__)

_OUTCOMES = {Reason.REQUESTED: "asked", Reason.ARRIVED: "started", Reason.GIVEN_UP: "given_up"}


class Reporter:
    """Reports only changes, so waiting causes no write. Gangs go by their PodGroups' UIDs."""

    def __init__(
        self, events: EventRecorder, bounds: DecisionBounds, has_started: Callable[[Group], bool]
    ) -> None:
        self._events, self._bounds, self._has_started = events, bounds, has_started
        self._records: Mapping[str, Record] = {}
        # A gang -> the reason and the cause of its last report.
        self._said: dict[str, tuple[Reason, object]] = {}
        # The gangs for which nodes have been asked for.
        self._asked: set[str] = set()
        self.outcomes: Counter[str] = Counter(dict.fromkeys(_OUTCOMES.values(), 0))

    def decided(self, records: Mapping[str, Record], now: float) -> None:
        before, self._records = self._records, records
        for uid in before.keys() - records.keys():
            was_asked_for = uid in self._asked or before[uid].clock.asked_at is not None
            if was_asked_for and self._has_started(before[uid].gang.group):
                self._say(before[uid].gang, Reason.ARRIVED, "the gang has its nodes")
            self._said.pop(uid, None)
            self._asked.discard(uid)
        for record in records.values():
            gang = record.gang
            if record.state is GangState.GIVEN_UP:
                waited, pause = _duration(self._bounds.give_up_after), _duration(record.clock.retry_at - now)
                message = (
                    f"the gang has not started {waited} after nodes were asked for; asking again in {pause}"
                )
                self._say(gang, Reason.GIVEN_UP, message, record.clock.times_given_up)
            elif is_settled(record, self._bounds, now):
                self._report_on_settled(record)

    def _report_on_settled(self, record: Record) -> None:
        gang, uid = record.gang, record.gang.group.uid
        last = self._said[uid][0] if uid in self._said else None
        if record.why and (record.placeholders or gang.obstacle):
            self._asked.discard(uid)
            self._say(gang, Reason.NOT_REQUESTED, f"no nodes are asked for: {record.why}", record.why)
        elif record.state is GangState.VISIBLE and record.shortfall.fits:
            # An earlier leader may have asked for it.
            if last is not None or record.clock != GiveUpClock():
                self._say(
                    gang, Reason.NOT_NEEDED, "today's nodes have room for the gang, so it needs no more"
                )
        elif record.state is GangState.VISIBLE and last not in (None, Reason.REQUESTED):
            # The last Event tells of a problem that is over.
            self._say(gang, Reason.NOT_NEEDED, "the gang needs no placeholders now")

    def completed(self, gang: str) -> None:
        if (record := self._records.get(gang)) is None:
            return
        self._asked.add(gang)
        message = f"asked the autoscaler for room for {record.placeholders} of the gang's pods"
        message += f", for up to {_duration(self._bounds.give_up_after)}"
        if record.shortfall.fits:
            message += "; today's nodes have that room, unless the pods' anti-affinity keeps them out"
        self._say(record.gang, Reason.REQUESTED, message)

    def failed(self, gang: str, error: ApiError) -> None:
        message = f"a placeholder could not be written, and will be tried again: {error}"
        if (record := self._records.get(gang)) is not None:
            self._say(record.gang, Reason.FAILED, message, error.status)
        else:
            log.warning("%s", message)

    def _say(self, gang: WaitingGang, reason: Reason, message: str, cause: object = None) -> None:
        group = gang.group
        if self._said.get(group.uid) == (reason, cause):
            return
        self._said[group.uid] = reason, cause
        if reason in _OUTCOMES:
            self.outcomes[_OUTCOMES[reason]] += 1
        kind, subject = (kinds.POD_GROUP, group) if gang.job is None else (kinds.JOB, gang.job)
        is_trouble = reason in (Reason.GIVEN_UP, Reason.FAILED)
        fields = {"reason": reason, "kind": kind.kind, "namespace": group.namespace, "name": subject.name}
        log.log(logging.WARNING if is_trouble else logging.INFO, "%s", message, extra={"fields": fields})
        reference = (*kind.key, group.namespace, subject.name, subject.uid)
        limit = (
            ((GIVE_UP_AFTER, str(round(self._bounds.give_up_after))),) if reason is Reason.REQUESTED else ()
        )
        self._events.add(EventKey(*reference, reason, message, "Warning" if is_trouble else "Normal", limit))


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m" if minutes and not rest else f"{round(seconds)}s"
