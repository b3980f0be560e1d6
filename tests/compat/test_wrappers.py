"""The first release's handler shape: bytes or a Rejection, given at once or through an awaitable."""

import orjson

from admission.compat.wrappers import Rejection, Reviewer, application
from loadtests.objects import job, review
from tests.review.test_handler import Scene
from tests.server.test_http import connected, post


async def test_the_released_reviewer_answers_at_once_unless_it_has_to_wait():
    answer = Scene(wait=0.001).reviewer("/jobs/validate", Reviewer).answer
    valid, queueless = (orjson.dumps(review(job(queue=name))) for name in ("default", "new"))
    assert orjson.loads(answer(valid))["response"]["allowed"]
    assert not orjson.loads(await answer(queueless))["response"]["allowed"]
    assert isinstance(answer(b"[]"), Rejection)


async def test_the_released_application_serves_each_shape_of_answer():
    async def later(body):
        return body

    handlers = {"/now": lambda body: body, "/later": later, "/busy": lambda body: Rejection(503, "not yet")}
    async with connected(application=application(handlers, lambda: "")) as client:
        answers = [await client.ask(post(path.encode(), b"{}")) for path in handlers]
    assert [(status, body) for status, _, body in answers] == [
        (200, b"{}"),
        (200, b"{}"),
        (503, b"not yet\n"),
    ]
