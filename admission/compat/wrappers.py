"""Released functions and classes whose shape has changed, in their old shape."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from time import perf_counter
from typing import NamedTuple

from starlette import responses
from starlette.routing import Router

from admission import rule
from admission.config.catalog import RULES, modes_under
from admission.review import handler
from admission.rule import Mode
from admission.rules.hypernode.checks import MAX_TOTAL_BYTES
from admission.server.endpoints import Response, ReviewHandler, plain_text, router
from admission.settings import Settings
from admission.volcano.versions import Version

FIELD_TYPES = rule.FIELD_TYPES.id
# The nesting that is always read.
MOST_DEPTH = 500
PATTERN_BUDGET = MAX_TOTAL_BYTES
OLDER_MODES = {
    each.id: tuple((last[:2], mode) for last, mode in each.until.items())
    for each in RULES.values()
    if each.until
}


def pattern_cost(pattern: str) -> int:
    """What a pattern takes from PATTERN_BUDGET."""
    return len(pattern.encode())


def modes_for(version: Version, overrides: Mapping[str, Mode] = {}) -> dict[str, Mode]:
    """Each rule's mode: the override, else the default on that version of Volcano."""
    return modes_under(Settings(volcano_version=version, rule_overrides=overrides))


class Rejection(NamedTuple):
    """An answer that is not an AdmissionReview."""

    status: int
    reason: str

    def response(self) -> responses.Response:
        return plain_text(self.status, self.reason.encode())


Answer = bytes | Rejection
Handler = Callable[[bytes], Answer | Awaitable[Answer]]


def as_answer(response: Response) -> Answer:
    return response.body if response.status == 200 else Rejection(response.status, response.body.decode())


def application(handlers: Mapping[str, Handler], why_unready: Callable[[], str]) -> Router:
    """`router`, for handlers that give an `Answer` or an awaitable of one."""

    def adapted(answer_to: Handler) -> ReviewHandler:
        async def handle(body: bytes) -> Response:
            outcome = answer_to(body)
            answer = outcome if isinstance(outcome, bytes | Rejection) else await outcome
            if isinstance(answer, Rejection):
                return Response(answer.status, answer.reason.encode())
            return Response(200, answer)

        return handle

    return router({path: adapted(each) for path, each in handlers.items()}, why_unready)


class Reviewer(handler.Reviewer):
    """A Reviewer that also has `answer`."""

    def answer(self, body: bytes) -> Answer | Awaitable[Answer]:
        """As `handle`, but in one step, and awaitable only if the review has to wait for a cache."""
        review = handler.Review(body, self.webhook, self.evaluator, perf_counter())

        async def later() -> Answer:
            return as_answer(await self.handle(body))

        try:
            response = self._attempt(review)
            return later() if response is None else as_answer(response)
        except Exception as error:
            return as_answer(self._fail(review, error))
