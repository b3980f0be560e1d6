"""Examples and advice for the rules about held work."""

from admission.names import HELD, MAX_RUNNING, MAX_RUNNING_PER_USER, PARKING_QUEUE
from loadtests.objects import job, queue
from loadtests.sandbox.dispatch import limits
from tests.builders import annotated, group, own_group, stored, stored_queue, with_spec
from tests.rules.advice.rows import GONE, HERE, SETTINGS, rows_for
from tests.rules.examples import examples_for

HOLDING = {"dispatcher": "dispatcher"}
ONE_SLOT = stored_queue("q", metadata=limits(1))
RUNNING, MARKED = (
    stored(job("first", {"namespace": "default"}, queue="q")),
    job("second", annotated(HELD, "true"), queue="q"),
)
HELD_JOB = stored(job("second", {"namespace": "default", **annotated(HELD, "true")}, queue="q"))
PARKED = own_group(HELD_JOB, queue=PARKING_QUEUE)
ELSEWHERE = stored(job("third", {"namespace": "default"}, queue="default"))
LIMIT = f'metadata.annotations["{MAX_RUNNING}"]'

job_held = examples_for("job-held", "/jobs/validate", settings=HOLDING)
of_groups = {"settings": HOLDING, "cluster": (ONE_SLOT, HELD_JOB)}
held_work = examples_for("held-work", "/podgroups/validate", **of_groups)
limited = examples_for("queue-running-limits", "/queues/validate", settings=HOLDING)

EXAMPLES = [
    job_held(MARKED, cluster=(ONE_SLOT,)),
    job_held(job("second", queue="q"), cluster=(ONE_SLOT, RUNNING)),
    job_held(
        MARKED,
        'spec.queue: it is held until its turn comes, as queue "q" runs at most 1 job, and 1 run or are'
        " ahead",
        cluster=(ONE_SLOT, RUNNING),
    ),
    held_work(PARKED),
    held_work(with_spec(PARKED, minMember=2), old=PARKED),
    held_work(with_spec(PARKED, queue="q"), old=PARKED, user="dispatcher"),
    held_work(with_spec(PARKED, queue="q"), old=PARKED, settings={}),
    held_work(with_spec(PARKED, queue="q"), "spec.queue: only the dispatcher", old=PARKED),
    held_work(PARKED, "spec.queue: only the dispatcher", old=with_spec(PARKED, queue="q")),
    held_work(PARKED | {"status": {"phase": "Inqueue"}}, "status.phase: its Job is held", old=PARKED),
    held_work(PARKED | {"status": {"phase": "Running"}}, "status.phase: its Job is held"),
    held_work(
        group(queue="q"), 'spec.queue: queue "q" limits the work that runs', old=group(queue="default")
    ),
    held_work(own_group(ELSEWHERE, queue="q"), 'spec.queue: queue "q" limits', cluster=(ONE_SLOT, ELSEWHERE)),
    held_work(own_group(ELSEWHERE, queue="default"), cluster=(ONE_SLOT, ELSEWHERE)),
    held_work(group(queue="default"), old=group(queue="q")),
    limited(queue("q", limits(0, 1, 2))),
    limited(queue("q", annotated(MAX_RUNNING, " 3\n"))),
    *(limited(queue("q", annotated(MAX_RUNNING, bad)), f"{LIMIT}: ") for bad in ("", "-1", "1.5", "ten")),
    limited(queue(PARKING_QUEUE), "metadata.name: held work is parked under this name", settings={}),
    limited(queue("q", limits(1)), f"{LIMIT}: would have no effect, because no dispatcher runs", settings={}),
    # A limit that outlasts the dispatcher doesn't block other changes, and `check` doesn't know the server.
    limited(queue("q", limits(1), weight=2), old=queue("q", limits(1)), settings={}),
    limited(queue("q", limits(1)), settings={}, user=""),
    limited(
        queue("q", limits(1)),
        f"{LIMIT}: would have no effect, because so",
        settings=HOLDING | {"cannot_hold": "so"},
    ),
    limited(
        queue("q", limits(1, 1)),
        f'metadata.annotations["{MAX_RUNNING_PER_USER}"]: would have no effect, because work is not stamped',
        settings=HOLDING | {"stamps_submitter": False},
    ),
]

WITHOUT_OWN_ADVICE = ["job-held"]
ROWS = [
    rows_for("queue-running-limits")(queue(PARKING_QUEUE), "use another", {HERE: "q"}),
    rows_for("queue-running-limits")(
        queue("q", limits(1)), "remove it until then", {HERE: GONE}, {SETTINGS: HOLDING}
    ),
    rows_for("held-work", **of_groups)(with_spec(PARKED, queue="q"), 'write "(.*)"', old=PARKED),
    rows_for("held-work", **of_groups)(group(queue="q"), 'write "(.*)"', old=group(queue="default")),
    rows_for("held-work", **of_groups)(
        PARKED | {"status": {"phase": "Inqueue"}}, "leave the phase out", {HERE: GONE}, old=PARKED
    ),
]
