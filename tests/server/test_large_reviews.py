"""Large reviews run in lanes on worker threads, and parts that no rule reads don't matter."""

import asyncio
import sys
import threading
from dataclasses import replace

import orjson
import pytest

from admission.cluster import QUEUES
from admission.engine import CREATE, Check
from admission.judge.catalog import RULES, WEBHOOKS
from admission.server import lanes
from admission.server.recent_writes import RecentWrites
from loadtests import costly
from loadtests.objects import job, queue, review, task
from tests.builders import BUILT_IN, stored_queue
from tests.reviewing import Judge
from tests.server.test_handler import Scene

pytestmark = [pytest.mark.slow, pytest.mark.virtual_clock]

JOBS = "/jobs/validate"


def job_of(tasks, queue="default"):
    return job(queue=queue, tasks=[task(f"t{n}") for n in range(tasks)])


class Held:
    """A scene in which the review of a Job with many tasks stops midway, until the test lets it go on."""

    def __init__(self, **options):
        self.reached, self.go_on, self.seen = threading.Event(), threading.Event(), []
        checks = WEBHOOKS[JOBS].checks[CREATE]
        hook = replace(WEBHOOKS[JOBS], checks={CREATE: (Check(RULES["job-counts"], self.hold), *checks)})
        self.scene = Scene(webhooks=WEBHOOKS | {JOBS: hook}, **options)

    def hold(self, request, cluster):
        if len(request.obj.spec.tasks) > 1:
            queues = iter(cluster.queues.values())
            self.reached.set()
            assert self.go_on.wait(60)
            self.seen.append([each.name for each in queues])
        return ()

    async def start(self, job):
        answer = asyncio.create_task(self.scene.ask(JOBS, job))
        while not self.reached.is_set():
            await asyncio.sleep(0)
        return answer


async def test_small_reviews_and_the_watch_go_on_during_a_large_review_which_sees_no_change():
    held = Held()
    large = await held.start(job_of(400))
    held.scene.stores.add(stored_queue("new"))
    held.scene.stores.add(stored_queue("default", "Closed"))
    assert (await held.scene.ask(JOBS, job_of(1, queue="new")))["allowed"]
    held.go_on.set()
    assert (await large)["allowed"]
    assert sorted(held.seen[0]) == ["default", "root"]


async def test_a_large_job_waits_for_a_deletion_of_its_queue_that_came_during_its_review():
    held = Held(wait=1, cluster=(*BUILT_IN, stored_queue("old")))
    scene = held.scene
    scene.recent = RecentWrites(1, scene.changes.wait, asyncio.get_running_loop().time)
    large = await held.start(job_of(400, queue="old"))
    assert (await scene.ask("/queues/validate", None, stored_queue("old")))["allowed"]
    scene.stores[QUEUES].remove("old")
    held.go_on.set()
    assert 'queue "old" does not exist' in (await large)["status"]["message"]


async def test_large_jobs_count_against_max_jobs_before_the_watch_shows_them():
    capped = stored_queue("default", metadata={"annotations": {"vc-admission/max-jobs": "1"}})
    scene = Scene(cluster=(*BUILT_IN, capped))
    assert (await scene.ask(JOBS, job_of(400)))["allowed"]
    assert scene.stores.snapshot().ledger.unfinished_within("default", ("", "")) == 1


async def test_a_review_that_waits_too_long_for_its_lane_is_shed(monkeypatch):
    monkeypatch.setattr(lanes, "MAX_LANE_WAIT_SECONDS", 0)
    held = Held()
    first = await held.start(job_of(200))
    assert (await held.scene.ask(JOBS, job_of(200))).status == 429
    held.go_on.set()
    assert ((await first)["allowed"], held.scene.metrics.verdicts["shed"]) == (True, 1)
    assert (await held.scene.ask(JOBS, job_of(200)))["allowed"]


async def test_a_costly_review_waits_for_the_cache_too(monkeypatch):
    monkeypatch.setattr("admission.server.handler._QUICK_SECONDS", 0)
    answer = await Scene(wait=1).ask_and_then_add(JOBS, job_of(200, queue="new"), stored_queue("new"))
    assert answer["allowed"]


@pytest.mark.parametrize("name", costly.CASES)
async def test_a_worker_thread_gives_the_same_answer(monkeypatch, name):
    case = costly.CASES[name]
    for body in (case.create(20 / case.largest), case.update(20 / case.largest)):
        answers = []
        for largest_at_once in (len(body), 0):
            monkeypatch.setattr("admission.server.handler.MAX_SMALL_BODY_BYTES", largest_at_once)
            answers.append(await Scene(wait=0).reviewer(case.path).handle(body))
        at_once, on_a_thread = answers
        assert (on_a_thread.status, on_a_thread) == (200, at_once)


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
