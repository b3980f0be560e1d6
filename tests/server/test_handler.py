"""From a request's bytes to the reply's, with caches whose state the test sets."""

import asyncio
import logging
from collections import Counter
from dataclasses import dataclass, replace

import orjson
import pytest

from admission.cluster import NAMESPACES, POD_GROUPS, QUEUES, SCHEDULER_CONFIGS
from admission.engine import CREATE, Check
from admission.engine.evaluator import Evaluator
from admission.judge.catalog import RULES, WEBHOOKS
from admission.process.metrics import PathMetrics
from admission.process.tasks import Tasks, supervise
from admission.server.endpoints import Response
from admission.server.handler import Reviewer
from admission.server.lanes import Lanes
from admission.server.waiting import CacheWait
from admission.settings import Mode
from informers.changes import Changes
from loadtests.objects import job, pod, pod_group, queue, review, task
from tests.builders import BUILT_IN, stored_queue
from tests.reviewing import Judge

pytestmark = pytest.mark.virtual_clock

IN_GROUP = pod(metadata={"annotations": {"scheduling.k8s.io/group-name": "gang"}})
# Far longer than any test may take, so a review that waits when it shouldn't fails the test.
FOREVER = 3600


@dataclass
class State:
    synced: bool = True
    unavailable: str = ""
    stale: str = ""
    poll_interval: float = 0


class Scene:
    def __init__(self, wait=FOREVER, webhooks=WEBHOOKS, shadow=False, **settings):
        self.stores, self.changes, self.webhooks, self.shadow = (
            Judge(**settings).stores,
            Changes(),
            webhooks,
            shadow,
        )
        self.states = {}
        self.evaluator = Evaluator(webhooks.values(), self.stores.cluster, self.states)
        self.states.update({cache: State() for cache in self.evaluator.caches()})
        self.wait = CacheWait(wait, self.states, self.changes.wait)
        self.recent = None
        self.metrics, self.events, self.lanes = PathMetrics(), [], Lanes()

    def reviewer(self, path):
        rest = (Counter(), self.events.append, self.shadow, self.lanes, self.recent)
        return Reviewer(
            self.webhooks[path], self.evaluator, self.stores.snapshot, self.wait, self.metrics, *rest
        )

    async def post(self, path, body):
        """The AdmissionReview's `response`, or the whole `Response` if its status is not 200."""
        answer = await asyncio.wait_for(self.reviewer(path).handle(body), 60)
        return orjson.loads(answer.body)["response"] if answer.status == 200 else answer

    async def ask(self, path, obj, old=None, **request):
        return await self.post(path, orjson.dumps(review(obj, old, **request)))

    async def ask_and_then_add(self, path, obj, late):
        answer = asyncio.create_task(self.ask(path, obj))
        await asyncio.sleep(0.05)
        assert not answer.done()
        self.stores.add(late)
        self.changes.notify()
        return await answer


async def test_a_refusal_waits_for_the_watch_and_decides_again():
    scene = Scene()
    assert (await scene.ask_and_then_add("/jobs/validate", job(queue="new"), stored_queue("new")))["allowed"]
    assert scene.wait.outcomes == {"resolved": 1, "expired": 0}


async def test_a_default_waits_for_its_namespace():
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}
    assert (await Scene().ask_and_then_add("/podgroups/mutate", pod_group(), namespace))["patch"]


async def test_deciding_again_sizes_the_gang_anew():
    scene, place = Scene(rule_overrides={"fits-quota": Mode.ENFORCE}), {"namespace": "default", "name": "a"}
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": place, "spec": {"hard": {"cpu": 9}}}
    scene.stores.add(quota)
    defaults = quota | {
        "kind": "LimitRange",
        "spec": {"limits": [{"type": "Container", "default": {"cpu": 1}}]},
    }
    assert (await scene.ask_and_then_add("/jobs/validate", job(queue="default", minAvailable=1), defaults))[
        "allowed"
    ]


async def test_a_refusal_for_the_default_queue_rests_on_the_namespace_that_could_name_another():
    scene = Scene(wait=0.01)
    scene.stores.add(
        stored_queue("default", metadata={"annotations": {"vc-admission/allowed-namespaces": "ops"}})
    )
    scene.states[NAMESPACES] = State(synced=False)
    assert (await scene.ask("/jobs/validate", job(queue="default"))).status == 503
    for state, code in ((State(stale="away"), 429), (State(False, "forbidden", "forbidden"), 400)):
        scene.states[NAMESPACES] = state
        assert (await scene.ask("/jobs/validate", job(queue="default")))["status"]["code"] == code


async def test_a_job_that_is_cached_before_its_namespace_is_counted_in_the_namespace_s_queue():
    stores = Judge((*BUILT_IN, stored_queue("team"))).stores
    stores.add(job(metadata={"namespace": "lab"}))
    metadata = {"name": "lab", "annotations": {"scheduling.volcano.sh/queue-name": "team"}}
    stores.add({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    assert [stores.cluster.ledger.unfinished_within(name, ("", "")) for name in ("default", "team")] == [0, 1]


async def test_an_owner_s_name_is_made_printable_for_its_event():
    scene = Scene()
    await scene.ask("/jobs/validate", job(metadata={"ownerReferences": [{"name": "a\x07\u202e"}]}, tasks=[]))
    assert scene.events[0].name == "a\\x07\\u202e"


async def test_a_polled_cache_is_given_its_interval_as_well():
    scene = Scene(wait=0.001)
    scene.states[QUEUES].poll_interval = FOREVER
    assert (await scene.ask_and_then_add("/jobs/validate", job(queue="new"), stored_queue("new")))["allowed"]


async def test_a_refusal_that_no_cache_could_lift_does_not_wait():
    status = (await Scene().ask("/jobs/validate", job(queue="new", minAvailable=2)))["status"]
    assert [line.partition(":")[0] for line in status["message"].splitlines()] == [
        "2 problems",
        "spec.minAvailable",
        "spec.queue",
    ]


async def test_only_a_refusal_that_rests_on_a_stale_cache_becomes_retryable():
    scene = Scene(wait=0.01)
    scene.states[QUEUES].stale = "the API server is away"
    status = (await scene.ask("/jobs/validate", job(queue="new")))["status"]
    assert (status["code"], status["details"]) == (429, {"retryAfterSeconds": 2})
    assert "the API server is away" in status["message"]
    assert (await scene.ask("/jobs/validate", job(queue="new", minAvailable=2)))["status"]["code"] == 400
    assert (await scene.ask("/jobs/validate", job(queue="default")))["allowed"]


async def test_before_the_first_list_only_reviews_that_need_a_cache_are_put_off():
    scene = Scene()
    for state in scene.states.values():
        state.synced = False
    assert (await scene.ask("/jobs/validate", job(queue="default"))).status == 503
    assert (await scene.ask("/podgroups/mutate", pod_group())).status == 503
    assert (await scene.ask("/jobs/mutate", job()))["allowed"]
    assert (await scene.ask("/jobs/validate", job(minAvailable=1), job()))["allowed"]
    assert (await scene.ask("/pods/validate", IN_GROUP))["allowed"]


async def test_without_permission_optional_caches_are_done_without():
    scene = Scene(rule_overrides={"pod-group-exists": Mode.ENFORCE})
    for cache in (POD_GROUPS, NAMESPACES, QUEUES):
        scene.states[cache] = State(synced=False, unavailable="no permission")
    assert (await scene.ask("/pods/validate", IN_GROUP))["allowed"]
    assert (await scene.ask("/podgroups/mutate", pod_group()))["allowed"]
    assert (await scene.ask("/jobs/validate", job(queue="default"))).status == 503


@pytest.mark.parametrize(
    ("paths", "rules", "caches"),
    [
        (["/jobs/mutate", "/queues/mutate"], {}, set()),
        (["/podgroups/mutate"], {"namespace-routing": Mode.OFF}, {NAMESPACES}),
        (["/pods/validate"], {}, {POD_GROUPS, QUEUES, SCHEDULER_CONFIGS}),
        (["/pods/validate"], {"pod-queue-open": Mode.OFF, "pod-leaf-queue": Mode.OFF}, set()),
    ],
)
def test_only_the_caches_that_are_read_are_asked_for(paths, rules, caches):
    scene = Scene(webhooks={path: WEBHOOKS[path] for path in paths}, rule_overrides=rules)
    assert set(scene.evaluator.caches()) == caches


@pytest.mark.parametrize(("rule", "status"), [("queue-weight", 500), ("queue-subtree-depth", None)])
async def test_a_bug_in_a_rule_is_logged_and_costs_at_most_that_request(
    caplog, no_rule_fails_quietly, rule, status
):
    no_rule_fails_quietly()

    def buggy(request, cluster):
        return [] * (1 // request.obj.spec.weight)

    path = "/queues/validate"
    scene = Scene(webhooks={path: replace(WEBHOOKS[path], checks={CREATE: (Check(RULES[rule], buggy),)})})
    assert getattr(await scene.ask(path, queue("q", weight=0)), "status", None) == status
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]
    assert (await scene.ask(path, queue("q")))["allowed"]


def changed(**request):
    sent = review(job())
    return orjson.dumps(sent | {"request": sent["request"] | request})


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "truncated"),
        (b"kind: Job", "malformed"),
        (b"[]", "Expected `object`"),
        (orjson.dumps(job()), "AdmissionReview"),
        (changed(uid=""), "uid"),
        (changed(operation="PATCH"), "operation"),
        (changed(object=None), "request.object must be an object"),
        (changed(operation="UPDATE"), "request.oldObject must be an object"),
        (changed(kind={"kind": "Pod"}), 'reviews the kind Job, not "Pod"'),
        (changed().replace(b"busybox", b"\xff"), "UTF-8"),
    ],
)
async def test_a_body_that_is_no_review_is_told_why(body, cause):
    rejection = await Scene().post("/jobs/validate", body)
    assert rejection.status == 400
    assert cause in rejection.body.decode()


@pytest.mark.parametrize("number", [b"1e999", b"9" * 5000, b"-" + b"9" * 30])
@pytest.mark.parametrize("field", ["maxRetry", "newField"])
async def test_a_number_out_of_range_is_no_server_error(number, field):
    body = orjson.dumps(review(job(queue="default", policies=None, **{field: "N"}))).replace(b'"N"', number)
    answer = await Scene().post("/jobs/validate", body)
    assert answer.status == 400 if isinstance(answer, Response) else "allowed" in answer


@pytest.mark.parametrize("depth", [490, 900, 960, 990, 100_000])
async def test_deep_nesting_is_read_within_the_limit_and_never_a_server_error(depth):
    deep = b"[" * depth + b"]" * depth
    sent = review(
        queue("q", fromANewerVolcano="DEEP", weight=2, parent=None), queue("q", fromANewerVolcano="DEEP")
    )
    answer = await Scene().post("/queues/validate", orjson.dumps(sent).replace(b'"DEEP"', deep))
    if isinstance(answer, Response):
        assert (depth > 500, answer) == (True, Response(400, b"the body is nested too deeply to read"))
    else:
        assert answer["allowed"]


async def test_operations_and_subresources_that_a_path_has_no_rules_for_pass():
    scene = Scene()
    assert (await scene.ask("/jobs/validate", None, job(tasks=[])))["allowed"]
    assert (await scene.post("/jobs/validate", changed(subResource="status")))["allowed"]


async def test_a_reply_has_a_bounded_number_of_lines():
    async def ask(**fields):
        tasks = [task(f"t{n}", **fields) for n in range(500)]
        return await Scene().ask("/jobs/validate", job(queue="default", tasks=tasks))

    lines = (await ask(minAvailable=2))["status"]["message"].splitlines()
    assert (lines[0], len(lines)) == ("over 100 problems:", 102)
    assert len((await ask(policies=[{"exitCode": 1}]))["warnings"]) == 13


async def test_a_refusal_logs_who_what_and_which_rules_and_a_dry_run_leaves_no_event(caplog):
    caplog.set_level(logging.INFO)
    scene = Scene()
    await scene.ask("/jobs/validate", job(queue="default", minAvailable=2), user="eve\x1b[2J", dry_run=True)
    (record,) = caplog.records
    assert record.fields == {
        "path": "/jobs/validate",
        "verdict": "refused",
        "user": "eve\\x1b[2J",
        "operation": "CREATE",
        "kind": "Job",
        "namespace": "default",
        "name": "train",
        "rules": ["job-counts"],
        "dry_run": True,
    }
    assert not scene.events


async def test_in_shadow_everything_passes_unchanged_and_is_counted():
    scene = Scene(shadow=True)
    answers = [await scene.ask(path, job(tasks=[])) for path in ("/jobs/mutate", "/jobs/validate")]
    scene.states[QUEUES].synced = False
    answers.append(await scene.ask("/jobs/validate", job()))
    assert [answer | {"uid": ""} for answer in answers] == [{"uid": "", "allowed": True}] * 3
    assert +Counter(scene.metrics.verdicts) == {"allowed": 1, "refused": 1, "unready": 1}
    assert not scene.events


@pytest.mark.parametrize("group", [pod_group(queue="default"), pod_group() | {"spec": None}])
async def test_shadow_logs_the_queue_that_a_pod_group_would_be_routed_to(caplog, group):
    caplog.set_level(logging.INFO)
    scene = Scene(shadow=True)
    metadata = {"name": "default", "annotations": {"scheduling.volcano.sh/queue-name": "forgotten"}}
    scene.stores.add({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    assert "patch" not in await scene.ask("/podgroups/mutate", group)
    _, record = caplog.records
    assert (record.message, record.fields["name"]) == ("would patch", "gang")
    assert record.fields["patch"] == [
        {"path": "/spec/queue", "value": "forgotten"},
        {"path": "/metadata/annotations"},
    ]


async def test_a_logged_patch_is_short_and_has_no_annotation_s_value(caplog):
    caplog.set_level(logging.INFO)
    scene = Scene(shadow=True)
    annotations = {"volcano.sh/hierarchy": "hunter2", "volcano.sh/hierarchy-weights": "1"}
    await scene.ask("/queues/mutate", queue("q", {"annotations": annotations}))
    await scene.ask("/jobs/mutate", job(tasks=[task(f"t{n}") for n in range(50)]))
    of_queue, of_job = (record.fields for record in caplog.records)
    assert {"path": "/metadata/annotations/volcano.sh~1hierarchy"} in of_queue["patch"]
    assert (len(of_job["patch"]), of_job["patch_length"]) == (20, 105)


async def test_a_background_task_that_dies_or_ends_is_logged_and_started_again(caplog):
    restarts, running = Counter(), asyncio.Event()

    async def flaky():
        if not restarts:
            raise OSError("broken")
        if restarts["flaky"] == 1:
            raise asyncio.CancelledError
        if restarts["flaky"] == 3:
            running.set()
            await asyncio.sleep(FOREVER)

    supervisor = asyncio.create_task(supervise("flaky", flaky, restarts, pause=0))
    await asyncio.wait_for(running.wait(), 30)
    supervisor.cancel()
    assert [bool(record.exc_info) for record in caplog.records] == [True, True, False]


async def test_two_tasks_of_one_name_both_run():
    tasks, started = Tasks(), []

    async def job():
        started.append(True)
        await asyncio.sleep(FOREVER)

    for _ in range(2):
        tasks.add("jobflows", job)
    tasks.start()
    await asyncio.sleep(1)
    await tasks.stop()
    assert len(started) == 2
