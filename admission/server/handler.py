"""The handler of one path: a request's body in, a response out, with its metrics, log line and Event."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import msgspec

from admission.cluster import Cluster
from admission.engine import Webhook
from admission.engine.evaluator import Evaluator, Unready
from admission.engine.footprint import Footprint
from admission.engine.verdict import Verdict
from admission.names import EventKey
from admission.process.http.limits import MAX_SMALL_BODY_BYTES
from admission.process.metrics import PathMetrics
from admission.server.endpoints import Response
from admission.server.lanes import Lanes, Overloaded
from admission.server.limits import TOO_DEEP
from admission.server.recent_writes import RecentWrites
from admission.server.reviewed import Reviewed, event_for, loggable_patch, reviewed_in
from admission.server.waiting import CacheWait
from admission.server.wire import Envelope, NotAReview, allowed, encoded_patch, open_envelope, reply

log = logging.getLogger(__name__)

# A review that takes longer is not repeated at each change of a cache, but once, at the end of the wait.
_QUICK_SECONDS = 0.01
_UNOPENED = Envelope(uid="", operation="CONNECT")


class Review(msgspec.Struct, gc=False):
    """One review in progress. It keeps only the body while it waits, and decodes it for each decision."""

    body: bytes
    started: float
    # Whether the wait for work that was admitted a moment ago is over, so that only stored work counts.
    stored_only: bool = False
    # The rest are set at each decision.
    envelope: Envelope = _UNOPENED
    verdict: Verdict = msgspec.field(default_factory=Verdict)
    encoded_patch: Sequence[bytes] = ()
    # Set if there is anything to log about it.
    reviewed: Reviewed | None = None
    # The write's footprint, if it relies on a write that the caches don't show yet.
    held: Footprint | None = None

    @property
    def is_decided(self) -> bool:
        """Whether the verdict stands, whatever the caches show next."""
        return not (self.verdict.rests_on or self.verdict.is_provisional or self.held)


@dataclass(frozen=True, slots=True)
class Reviewer:
    """Answers the reviews of one webhook."""

    webhook: Webhook[Any]
    evaluator: Evaluator
    # Gives the cluster as it is now, for a review on a worker thread.
    snapshot: Callable[[], Cluster]
    cache_wait: CacheWait
    metrics: PathMetrics
    # (rule, "refusal" or "warning") -> findings so far.
    findings: Counter[tuple[str, str]]
    add_event: Callable[[EventKey], None]
    # Admit everything unchanged, and only log and count the verdict.
    shadow: bool = False
    # Shared by all the reviewers of a server.
    lanes: Lanes = field(default_factory=Lanes)
    # Shared likewise. With None, no write waits for another.
    recent_writes: RecentWrites | None = None

    async def handle(self, body: bytes) -> Response:
        """The response to a request's body, after any wait for a lane or a cache."""
        review = Review(body, perf_counter())
        try:
            await self._decide(review)
            if not review.is_decided:
                await self._wait_and_decide_again(review)
            return self._conclude(review)
        except Exception as error:
            return self._fail(review, error)

    def answer_at_once(self, body: bytes) -> bytes | None:
        """The reply to a small body, or None if it has to wait or fails. `handle` then starts it over."""
        review = Review(body, perf_counter())
        try:
            self._judge(review, self.evaluator)
            self._take_note(review, self.evaluator.cluster)
            return self._conclude(review).body if review.is_decided else None
        except Exception:
            return None

    async def _decide(self, review: Review) -> Review:
        """Judge the request against the caches as they are now. A large one is judged on a worker thread."""
        evaluator = self.evaluator
        if len(review.body) <= MAX_SMALL_BODY_BYTES:
            self._judge(review, evaluator)
        else:
            async with self.lanes.turn(len(review.body)):
                evaluator = evaluator.on(self.snapshot())
                await asyncio.to_thread(self._judge, review, evaluator)
        self._take_note(review, evaluator.cluster)
        return review

    def _judge(self, review: Review, evaluator: Evaluator) -> None:
        """All the work that grows with the body. It changes nothing but `review`."""
        review.envelope = envelope = open_envelope(review.body, self.webhook.kind.kind)
        if envelope.sub_resource:
            return
        review.verdict = verdict = evaluator.judge(
            self.webhook,
            envelope.operation,
            envelope.object,
            envelope.old_object,
            envelope.namespace,
            envelope.user_info.username,
            count=not envelope.dry_run,
            stored_only=review.stored_only,
        )
        review.encoded_patch = encoded_patch(verdict.patch) if verdict.patch and not self.shadow else ()
        is_logged = verdict.refusals or verdict.warnings or (self.shadow and verdict.patch)
        review.reviewed = reviewed_in(envelope, *self.webhook.kind.key) if is_logged else None

    def _take_note(self, review: Review, judged_on: Cluster) -> None:
        """Count the work that the verdict admits, and see whether an earlier write holds it back."""
        for work in review.verdict.brings:
            self.evaluator.cluster.ledger.admitted(work)
        write, recent = review.verdict.footprint, self.recent_writes
        review.held = write if write and recent and recent.holds_back_for(write, judged_on) else None

    async def _wait_and_decide_again(self, review: Review) -> None:
        async def verdict_now() -> Verdict:
            return (await self._decide(review)).verdict

        async def held_now() -> Footprint | None:
            return (await self._decide(review)).held

        is_slow = len(review.body) > MAX_SMALL_BODY_BYTES and perf_counter() - review.started > _QUICK_SECONDS
        await self.cache_wait.settle(review.verdict, verdict_now, only_at_end=is_slow)
        review.stored_only = True
        if review.verdict.is_provisional:
            await self._decide(review)
        if review.held is not None and self.recent_writes is not None:
            await self.recent_writes.take_turn(review.held, self.evaluator.cluster, held_now)

    def _conclude(self, review: Review) -> Response:
        """Count, log and encode the review's final verdict."""
        envelope, verdict = review.envelope, review.verdict
        outcome, stale_reason = "allowed", ""
        if verdict.footprint is not None and self.recent_writes is not None:
            self.recent_writes.remember(verdict.footprint)
        if verdict.refusals:
            stale_reason = self.cache_wait.stale_reason(verdict)
            outcome = "retry" if stale_reason else "refused"
        if review.reviewed is not None:
            self._report(review.reviewed, envelope, verdict, outcome)
        uid = envelope.uid
        body = allowed(uid) if self.shadow else reply(uid, verdict, review.encoded_patch, stale_reason)
        self.metrics.count(outcome, perf_counter() - review.started)
        return Response(200, body)

    def _report(self, subject: Reviewed, envelope: Envelope, verdict: Verdict, outcome: str) -> None:
        self.findings.update((problem.rule, "refusal") for problem in verdict.refusals)
        self.findings.update((problem.rule, "warning") for problem in verdict.warnings)
        if verdict.refusals or (self.shadow and verdict.warnings):
            # Messages quote values from the object, so the log has only the rules' IDs.
            rules = sorted({problem.rule for problem in verdict.refusals or verdict.warnings})
            shadowed = "would refuse" if verdict.refusals else "would warn"
            self._log(shadowed if self.shadow else "refused", envelope, subject, outcome, rules=rules)
        if self.shadow and (patch := verdict.patch):
            self._log(
                "would patch",
                envelope,
                subject,
                outcome,
                patch=loggable_patch(patch),
                patch_length=len(patch),
            )
        is_final = not (envelope.dry_run or self.shadow or outcome == "retry")
        if is_final and (event := event_for(subject, verdict)):
            self.add_event(event)

    def _log(self, message: str, envelope: Envelope, subject: Reviewed, outcome: str, **more: object) -> None:
        fields = {
            "path": self.webhook.path,
            "verdict": outcome,
            "user": subject.user,
            "operation": subject.operation,
            "kind": subject.kind,
            "namespace": subject.namespace,
            "name": subject.name,
            **more,
            "dry_run": bool(envelope.dry_run),
        }
        log.info(message, extra={"fields": fields})

    def _fail(self, review: Review, error: Exception) -> Response:
        """The response to a review that ended in an exception instead of a verdict."""
        if isinstance(error, Unready):
            outcome, status, reason = "unready", 503, str(error)
        elif isinstance(error, Overloaded):
            outcome, status, reason = "shed", 429, f"{error}; try again"
        elif isinstance(error, NotAReview):
            outcome, status, reason = "malformed", 400, str(error)
        elif isinstance(error, RecursionError):
            # No rule recurses, but parsing does, and so does comparing the parts that we keep as JSON.
            outcome, status, reason = "malformed", 400, TOO_DEEP
        elif isinstance(error, msgspec.DecodeError | UnicodeDecodeError):
            outcome, status, reason = "malformed", 400, f"the object is not JSON in UTF-8: {error}"
        else:
            log.error("a review of %s failed", self.webhook.path, exc_info=error)
            outcome, status, reason = "error", 500, "the webhook failed on this request; its log says why"
        self.metrics.count(outcome, perf_counter() - review.started)
        if self.shadow and review.envelope is not _UNOPENED:
            return Response(200, allowed(review.envelope.uid))
        return Response(status, reason.encode())
