"""The handler of one path: a request's body in, a response out, with its metrics, log line and Event."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any

import msgspec

from admission.evaluator import Evaluator, Unready, Verdict
from admission.footprint import Footprint
from admission.pacing import STEP_SECONDS
from admission.patch import Add
from admission.review.recent_writes import RecentWrites
from admission.review.subject import Subject, loggable_patch, subject_of
from admission.review.waiting import CacheWait
from admission.review.wire import Envelope, NotAReview, allowed, open_envelope, reply
from admission.rule import Webhook
from admission.server.endpoints import Response
from admission.server.lanes import Lanes, Overloaded
from admission.server.limits import MAX_SMALL_BODY_BYTES, TOO_DEEP
from admission.server.metrics import PathMetrics

log = logging.getLogger(__name__)

_UNOPENED = Envelope(uid="", operation="CONNECT")


class Review(msgspec.Struct, gc=False):
    """One review in progress. It keeps only the body while it waits, and decodes it for each decision."""

    body: bytes
    webhook: Webhook[Any]
    evaluator: Evaluator
    started: float
    recent_writes: RecentWrites | None = None
    # Whether the wait for work that was admitted a moment ago is over, so that only stored work counts.
    stored_only: bool = False
    # The rest are set by `decide`.
    envelope: Envelope = _UNOPENED
    verdict: Verdict = msgspec.field(default_factory=Verdict)
    # The write's footprint, if at the last decision it relied on a write that the caches don't show yet.
    held: Footprint | None = None

    def decide(self) -> Verdict:
        """Judge the request against the caches as they are now."""
        self.envelope = envelope = open_envelope(self.body, self.webhook.kind)
        if envelope.sub_resource:
            self.verdict = Verdict()
        else:
            self.verdict = self.evaluator.judge(
                self.webhook,
                envelope.operation,
                envelope.object,
                envelope.old_object,
                envelope.namespace,
                envelope.user_info.username,
                count=not envelope.dry_run,
                stored_only=self.stored_only,
            )
        write, recent = self.verdict.footprint, self.recent_writes
        self.held = (
            write if write is not None and recent is not None and recent.holds_back_for(write) else None
        )
        return self.verdict


@dataclass(frozen=True, slots=True)
class Reviewer:
    """Answers the reviews of one webhook."""

    webhook: Webhook[Any]
    evaluator: Evaluator
    cache_wait: CacheWait
    metrics: PathMetrics
    # (rule, "refusal" or "warning") -> findings so far.
    findings: Counter[tuple[str, str]]
    record_event: Callable[[Subject, Verdict], None]
    # Admit everything unchanged, and only log and count the verdict.
    shadow: bool = False
    # Shared by all the reviewers of a server.
    lanes: Lanes = field(default_factory=Lanes)
    # Shared likewise. With None, no write waits for another.
    recent_writes: RecentWrites | None = None

    async def handle(self, body: bytes) -> Response:
        """The response to a request's body, after any wait for a lane or a cache."""
        review = Review(body, self.webhook, self.evaluator, perf_counter(), self.recent_writes)
        try:
            if len(body) <= MAX_SMALL_BODY_BYTES:
                response = self._attempt(review)
            else:
                response = await self.lanes.run(len(body), self._attempt, review)
            return response or await self._after_waiting(review)
        except Exception as error:
            return self._fail(review, error)

    def answer_at_once(self, body: bytes) -> bytes | None:
        """The reply to a small body, or None if it has to wait or fails. `handle` then starts it over."""
        try:
            response = self._attempt(
                Review(body, self.webhook, self.evaluator, perf_counter(), self.recent_writes)
            )
        except Exception:
            return None
        return None if response is None else response.body

    def _attempt(self, review: Review) -> Response | None:
        """The response, or None if the verdict could change once a cache has caught up."""
        verdict = review.decide()
        return None if verdict.rests_on or verdict.is_provisional or review.held else self._conclude(review)

    async def _after_waiting(self, review: Review) -> Response:
        if review.verdict.rests_on:
            await self._wait_for_caches(review)
        async for _ in self.cache_wait.while_provisional(lambda: review.verdict):
            await self._decide_again(review)
        review.stored_only = True
        if review.verdict.is_provisional:
            await self._decide_again(review)
        if review.held is not None and self.recent_writes is not None:
            await self.recent_writes.take_turn(review.held, partial(self._decide_again, review))
        return self._conclude(review)

    async def _wait_for_caches(self, review: Review) -> None:
        if len(review.body) <= MAX_SMALL_BODY_BYTES or perf_counter() - review.started < STEP_SECONDS:
            await self.cache_wait.settle(review.verdict, review.decide)
        else:
            # A slow review is not repeated at each change of a cache, but only once, at the end of the wait.
            await self.cache_wait.settle(review.verdict, lambda: review.verdict)
            await self._decide_again(review)

    async def _decide_again(self, review: Review) -> Footprint | None:
        if len(review.body) <= MAX_SMALL_BODY_BYTES:
            review.decide()
        else:
            await self.lanes.run(len(review.body), Review.decide, review)
        return review.held

    def _conclude(self, review: Review) -> Response:
        """Count, log and encode the review's final verdict."""
        envelope, verdict = review.envelope, review.verdict
        outcome, stale_reason = "allowed", ""
        if verdict.footprint is not None and self.recent_writes is not None:
            self.recent_writes.remember(verdict.footprint)
        if verdict.refusals:
            stale_reason = self.cache_wait.stale_reason(verdict)
            outcome = "retry" if stale_reason else "refused"
        if verdict.refusals or verdict.warnings:
            self._report(envelope, verdict, outcome)
        if self.shadow and verdict.patch:
            self._log_patch(envelope, verdict.patch)
        body = allowed(envelope.uid) if self.shadow else reply(envelope.uid, verdict, stale_reason)
        self.metrics.count(outcome, perf_counter() - review.started)
        return Response(200, body)

    def _report(self, envelope: Envelope, verdict: Verdict, outcome: str) -> None:
        self.findings.update((problem.rule, "refusal") for problem in verdict.refusals)
        self.findings.update((problem.rule, "warning") for problem in verdict.warnings)
        subject = subject_of(envelope, self.webhook.api_version, self.webhook.kind)
        if verdict.refusals or self.shadow:
            # Messages quote values from the object, so the log has only the rules' IDs.
            rules = sorted({problem.rule for problem in verdict.refusals or verdict.warnings})
            shadowed = "would refuse" if verdict.refusals else "would warn"
            self._log(shadowed if self.shadow else "refused", envelope, subject, outcome, rules=rules)
        if not (envelope.dry_run or self.shadow or outcome == "retry"):
            self.record_event(subject, verdict)

    def _log_patch(self, envelope: Envelope, patch: list[Add]) -> None:
        subject = subject_of(envelope, self.webhook.api_version, self.webhook.kind)
        shown = loggable_patch(patch)
        self._log("would patch", envelope, subject, "allowed", patch=shown, patch_length=len(patch))

    def _log(self, message: str, envelope: Envelope, subject: Subject, outcome: str, **more: object) -> None:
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
