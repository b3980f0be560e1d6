"""One path's reviews, from a request's bytes to the reply's, and the counts, log line and Event of each."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import msgspec

from admission import review
from admission.evaluator import Evaluator, Unready, Verdict
from admission.patch import Add
from admission.request import CREATE, Request
from admission.review import Envelope, NotAReview
from admission.server.endpoints import Answer, Rejection
from admission.server.limits import TOO_DEEP, shape_fault
from admission.server.metrics import PathMetrics
from admission.subject import Subject, loggable_patch, subject_of
from admission.waiting import CacheWait
from admission.webhooks import Webhook

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Reviewer:
    webhook: Webhook[Any]
    evaluator: Evaluator
    cache_wait: CacheWait
    metrics: PathMetrics
    # (rule, "refusal" or "warning") -> findings so far.
    findings: Counter[tuple[str, str]]
    record_event: Callable[[Subject, Verdict], None]
    # Admit everything unchanged, and only log and count the verdict.
    shadow: bool = False

    def answer(self, body: bytes) -> Answer | Awaitable[Answer]:
        started = perf_counter()
        webhook = self.webhook
        try:
            if fault := shape_fault(body):
                raise NotAReview(fault)
            envelope = review.open_envelope(body, webhook.kind)
        except (NotAReview, RecursionError) as error:
            self.metrics.count("malformed", perf_counter() - started)
            return Rejection(400, TOO_DEEP if isinstance(error, RecursionError) else str(error))
        try:
            if envelope.sub_resource:
                return self._conclude(envelope, Verdict(), started)
            read = self.evaluator.read(
                webhook,
                envelope.operation,
                envelope.object,
                envelope.old_object,
                envelope.namespace,
                envelope.user_info.username,
            )
            if isinstance(read, Verdict):
                return self._conclude(envelope, read, started)
            verdict = self.evaluator.decide(webhook, *read)
            if verdict.rests_on:
                return self._answer_later(envelope, read, verdict, started)
            return self._conclude(envelope, verdict, started, read[1])
        except Exception as error:
            return self._fail(envelope, error, started)

    async def _answer_later(
        self, envelope: Envelope, read: tuple[str, Request[Any]], verdict: Verdict, started: float
    ) -> Answer:
        def decide_again() -> Verdict:
            # What rules worked out may rest on the caches too.
            read[1].derived.clear()
            return self.evaluator.decide(self.webhook, *read)

        try:
            verdict = await self.cache_wait.settle(verdict, decide_again)
            return self._conclude(envelope, verdict, started, read[1])
        except Exception as error:
            return self._fail(envelope, error, started)

    def _conclude(
        self, envelope: Envelope, verdict: Verdict, started: float, request: Request[Any] | None = None
    ) -> bytes:
        outcome, doubt = "allowed", ""
        if verdict.refusals:
            doubt = self.cache_wait.doubt(verdict)
            outcome = "retry" if doubt else "refused"
        elif request and self.webhook.on_admitted and envelope.operation == CREATE and not envelope.dry_run:
            try:
                self.webhook.on_admitted(request, self.evaluator.cluster)
            except Exception:
                log.exception("an admitted %s could not be counted", self.webhook.kind)
        if verdict.refusals or verdict.warnings:
            self._report(envelope, verdict, outcome)
        if self.shadow and verdict.patch:
            self._log_patch(envelope, verdict.patch)
        reply = review.allowed(envelope.uid) if self.shadow else review.reply(envelope.uid, verdict, doubt)
        self.metrics.count(outcome, perf_counter() - started)
        return reply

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

    def _fail(self, envelope: Envelope, error: Exception, started: float) -> Answer:
        if isinstance(error, Unready):
            outcome, rejection = "unready", Rejection(503, str(error))
        elif isinstance(error, RecursionError):
            # No rule recurses, but comparing and encoding the parts that we don't model do.
            outcome, rejection = "malformed", Rejection(400, TOO_DEEP)
        elif isinstance(error, msgspec.DecodeError):
            outcome, rejection = "malformed", Rejection(400, f"the object is not JSON: {error}")
        else:
            log.error("a review of %s failed", self.webhook.path, exc_info=error)
            outcome, rejection = (
                "error",
                Rejection(500, "the webhook failed on this request; its log says why"),
            )
        self.metrics.count(outcome, perf_counter() - started)
        return review.allowed(envelope.uid) if self.shadow else rejection
