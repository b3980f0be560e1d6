"""The counts of waiting gangs that the server exports."""

from admission.server.upkeep.waiting_work import OTHER_QUEUES, WaitingWork
from admission.settings import NamesShown
from tests.builders import BUILT_IN, annotated, group, node, stored_queue
from tests.reviewing import Judge


def waiting(name, queue, phase="Pending", made="2026-01-01T00:00:00Z", **minimum):
    made_group = group(name, queue=queue, minResources=minimum)
    return made_group | {
        "metadata": made_group["metadata"] | {"creationTimestamp": made},
        "status": {"phase": phase},
    }


async def counted(*objs, is_current=True):
    work = WaitingWork(
        Judge((*BUILT_IN, *objs), names_shown=NamesShown.NONE).stores.cluster, lambda *_: is_current
    )
    await work.look()
    return work


async def test_each_cause():
    work = await counted(
        *(node(cpu=8), stored_queue("small", capability={"cpu": 2}), stored_queue("closed", "Closed")),
        *(waiting("a", "small", cpu=3), waiting("b", "small", made="2025-01-01T00:00:00Z", cpu=2)),
        *(waiting("c", "small", "Inqueue"), waiting("d", "small", "Running"), waiting("e", "closed")),
        *(waiting("f", "default", cpu=9), waiting("g", "\n{a}")),
    )
    assert work.gangs == {
        **{("small", cause): 1 for cause in ("queue-too-small", "not-admitted", "not-placed")},
        ("closed", "queue-not-open"): 1,
        ("default", "too-few-nodes"): 1,
        (OTHER_QUEUES, "queue-missing"): 1,
    }
    waits = work.oldest_waits()
    assert round(waits["small"] - waits["closed"]) == 365 * 86400


async def test_the_labels_are_bounded_and_name_no_reserved_queue():
    reserved = stored_queue("secret", metadata=annotated("vc-admission/allowed-namespaces", "a"))
    queues = [stored_queue(f"q{number}") for number in range(80)]
    work = await counted(
        reserved,
        *queues,
        *(waiting(f"g{n}", queue["metadata"]["name"]) for n, queue in enumerate([reserved] * 3 + queues)),
    )
    assert (len(work.gangs), sum(work.gangs.values()), len(work.oldest_waits())) == (50, 83, 50)
    assert "secret" not in str(work.gangs)


async def test_nothing_is_told_from_stale_caches():
    assert (await counted(waiting("a", "default"), is_current=False)).gangs == {}
