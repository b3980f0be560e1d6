"""Large reviews run in steps and in lanes, and parts that no rule reads don't matter."""

import asyncio
import itertools
import random
import sys
from base64 import b64decode

import orjson
import pytest

from admission import pacing
from admission.request import decode
from admission.rules.job.model import Job
from admission.server import lanes
from loadtests import costly
from loadtests.objects import job, queue, review, task
from tests.builders import stored_queue
from tests.judge import Judge
from tests.review.test_handler import Scene

JOBS = "/jobs/validate"


def job_of(tasks, queue="default"):
    return job(queue=queue, tasks=[task(f"t{n}") for n in range(tasks)])


@pytest.fixture
def tiny_steps(monkeypatch):
    """Every pause point gives way, and every review counts as costly."""
    monkeypatch.setattr(pacing, "STEP_SECONDS", 0)
    monkeypatch.setattr("admission.review.handler.STEP_SECONDS", 0)


async def test_smaller_reviews_are_answered_in_the_middle_of_a_large_one(tiny_steps, monkeypatch):
    monkeypatch.setattr(lanes, "_REST_SECONDS", 0)
    scene, answered = Scene(), []

    async def ask(tasks):
        assert (await scene.ask(JOBS, job_of(tasks) | {"padding": "x" * 100 * tasks}))["allowed"]
        answered.append(tasks)

    await asyncio.gather(ask(400), ask(399), ask(1))
    # The two large ones share a lane, and so keep their order.
    assert answered == [1, 400, 399]


async def test_a_review_that_waits_too_long_for_its_lane_is_shed(tiny_steps, monkeypatch):
    monkeypatch.setattr(lanes, "MAX_LANE_WAIT_SECONDS", 0)
    scene = Scene()
    first, second = await asyncio.gather(*(scene.ask(JOBS, job_of(200)) for _ in range(2)))
    assert (first["allowed"], second.status, scene.metrics.verdicts["shed"]) == (True, 429, 1)
    assert (await scene.ask(JOBS, job_of(200)))["allowed"]


async def test_a_costly_review_waits_for_the_cache_too(tiny_steps):
    scene = Scene(wait=0.2)
    answer = asyncio.create_task(scene.ask(JOBS, job_of(200, queue="new")))
    while not scene.wait.outcomes["expired"]:
        await asyncio.sleep(0)
    scene.stores.add(stored_queue("new"))
    assert (await answer)["allowed"]


def test_work_that_is_abandoned_is_unwound_and_pauses_do_nothing_outside_steps(tiny_steps):
    seen = []

    def work():
        try:
            seen.extend(pacing.paced(itertools.count()))
        finally:
            seen.append("unwound")

    running = pacing.steps(work)
    for _ in range(3):
        next(running)
        assert list(pacing.paced("ab")) == ["a", "b"]
    running.close()
    assert seen == [0, 1, "unwound"]


def test_a_function_without_pauses_runs_in_one_step_and_its_caller_pauses_again(tiny_steps):
    def work():
        pacing.without_pauses(lambda items: [*pacing.paced(items)])("abc")
        pacing.pause()

    assert len([*pacing.steps(work)]) == 1


def test_a_text_that_is_split_in_steps_gives_the_same_pieces(tiny_steps, monkeypatch):
    monkeypatch.setattr(pacing, "_SECTION_LENGTH", 3)
    chance = random.Random(1)
    for length in range(200):
        text, pieces = "".join(chance.choices("ab,", k=length)), []
        pauses = [
            *pacing.steps(lambda text=text, pieces=pieces: pieces.extend(pacing.paced_split(text, ",")))
        ]
        assert pieces == text.split(",")
        assert len(pauses) > text.count(",") // 5


@pytest.mark.parametrize(
    "name",
    ["a schedule of distinct steps", "a schedule of endless fields", "a hierarchy of distinct weights"],
)
async def test_each_part_of_a_long_string_has_a_pause_point(tiny_steps, name):
    case = costly.CASES[name]
    reviewer, body = Scene(wait=0).reviewer(case.path), case.create(2000 / case.largest)
    assert len([*pacing.steps(lambda: reviewer.answer_at_once(body))]) > 1990


async def test_a_long_patch_that_is_encoded_in_pieces_is_whole():
    answer = await Scene().ask("/jobs/mutate", job(tasks=[{}] * 7000))
    paths = [operation["path"] for operation in orjson.loads(b64decode(answer["patch"]))]
    assert len(set(paths)) == len(paths) > 3 * 7000


@pytest.mark.parametrize("name", costly.CASES)
async def test_pause_points_change_no_answer(tiny_steps, monkeypatch, name):
    monkeypatch.setattr(lanes, "_REST_SECONDS", 0)
    monkeypatch.setattr(pacing, "_MIN_PACED_LENGTH", 1)
    monkeypatch.setattr("admission.request._MAX_UNPACED_BYTES", 0)
    case = costly.CASES[name]
    for body in (case.create(20 / case.largest), case.update(20 / case.largest)):
        answers = []
        for largest_at_once in (len(body), 0):
            monkeypatch.setattr("admission.review.handler.MAX_SMALL_BODY_BYTES", largest_at_once)
            answers.append(await Scene(wait=0).reviewer(case.path).handle(body))
        at_once, in_steps = answers
        assert (in_steps.status, in_steps) == (200, at_once)


async def test_a_rule_s_own_loop_over_a_long_list_or_map_has_pause_points(tiny_steps):
    labels = {f"k{n}": "v" for n in range(500)}
    json, decoded = orjson.dumps(job_of(500) | {"metadata": {"labels": labels}}), []
    for _ in pacing.steps(lambda: decoded.append(decode(Job, json))):
        pass
    for items in (decoded[0].spec.tasks, decoded[0].metadata.labels.items()):
        assert sum(1 for _ in pacing.steps(lambda items=items: [*items])) == 500


ODD_FIELDS = {
    "not UTF-8": b'{"f:\xff":{}}',
    "deep": b'{"f:a":' * 9990 + b"{}" + b"}" * 9990,
    "wide": b"{" + b",".join(b'"f:%d":{}' % n for n in range(260_000)) + b"}",
    "a number out of range": b'{"f:a":1e999}',
}


@pytest.mark.parametrize("fields", ODD_FIELDS.values(), ids=ODD_FIELDS)
@pytest.mark.parametrize(
    "spec",
    [{}, {"parent": None}, {"weight": "heavy"}, {"weight": -1}],
    ids=["valid", "null", "typo", "refused"],
)
async def test_managed_fields_never_change_an_answer(fields, spec):
    scene, recursion_limit = Scene(wait=0), sys.getrecursionlimit()
    metadata = {"managedFields": [{"fieldsV1": "FIELDS"}]}
    stored, changed = queue("q", metadata, **spec), queue("q", metadata, **spec, reclaimable=False)
    for objects in ((stored, None), (changed, stored), (stored, stored), (None, stored)):
        body = orjson.dumps(review(*objects))
        odd, plain = [
            await scene.post("/queues/validate", body.replace(b'"FIELDS"', f)) for f in (fields, b"{}")
        ]
        assert odd == plain
    assert sys.getrecursionlimit() == recursion_limit


async def test_the_limits_on_shape_hold_for_each_object_so_what_was_created_can_be_updated():
    def padded(lists):
        return queue("q", unknown=[[]] * lists)

    assert (await Scene().ask("/queues/validate", padded(200_000), padded(200_000)))["allowed"]
    assert (await Scene().ask("/queues/validate", padded(250_000))).status == 400


@pytest.mark.parametrize(
    ("patterns", "refused", "unchecked"),
    [
        (["a{1000}" * 20_000, "("], [1], [0]),
        (["(" * 100_000 + ")" * 100_000], [], [0]),
        (["é" * 2048, "é" * 2049], [], [1]),
        ([r"\x{2,5}", r"\\x{2,5}"], [0], []),
        (["a" * 4096] * 8 + ["(", "("], [], [8]),
        (["a"] * 1999 + ["(", "("], [1999], [2000]),
        (
            [r"\p{Greek}{2,5}\pl", r"\p{Nope}", "a{5,2}", "a{0,1001}", "(a{0,40}){0,40}", r"[a-\pL]"],
            range(1, 6),
            [],
        ),
    ],
    ids=range(7),
)
def test_patterns_are_checked_up_to_a_plain_size_and_pass_with_a_warning_past_it(
    patterns, refused, unchecked
):
    judged = Judge()("/hypernodes/validate", costly.hyper_node(patterns))
    for findings, indexes in ((judged.refusals, refused), (judged.warnings, unchecked)):
        assert [text.partition(".selector")[0] for text in findings] == [
            f"spec.members[{n}]" for n in indexes
        ]
