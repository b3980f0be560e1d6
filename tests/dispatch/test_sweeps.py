"""Seeded sweeps under limits and quotas, judged by what Volcano's real programs then run."""

import os
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from admission.names import SUBMITTED_BY
from loadtests.sandbox.dispatch import limits
from loadtests.sandbox.processes import wait_for
from tests.builders import job_of, workers
from tests.dispatch.holding import HoldingCluster
from tests.dispatch.tenants import annotations, as_user, is_marked
from tests.with_volcano.harness import NEW, OLD

pytestmark = pytest.mark.peers

SEED = int(os.environ.get("VC_ADMISSION_SWEEP_SEED", "1"))
JOBS, PODS = "/apis/batch.volcano.sh/v1alpha1/jobs", "/api/v1/pods"
USERS, NAMESPACES, PRIORITIES = ("ann", "bob", "eve"), ("north", "south"), {"": 0, "high": 10}
IN_ALL, EACH_USER, EACH_NAMESPACE = 7, 3, 5
# What the dispatcher's view may lag behind this test's.
LAG = 1.5


def slots(job):
    return {
        "all": IN_ALL,
        annotations(job)[SUBMITTED_BY]: EACH_USER,
        job["metadata"]["namespace"]: EACH_NAMESPACE,
    }


def rank(job):
    """By priority, and then in the order in which the API server stored them. `job` is as it was created."""
    metadata = job["metadata"]
    priority = PRIORITIES[job["spec"].get("priorityClassName", "")]
    return -priority, int(metadata["resourceVersion"])


def phase(job):
    return job.get("status", {}).get("state", {}).get("phase")


def jumps(job_events):
    """Each Job that was released while one ahead of it had been free to start for a while."""
    held, created, free_since, running = {}, {}, {}, {}
    for at, _, job in job_events:
        name = job["metadata"]["name"]
        if is_marked(job):
            held.setdefault(name, job)
            created.setdefault(name, at)
        elif first := held.pop(name, None):
            waited = (other for other, since in free_since.items() if other != name and at - since > LAG)
            ahead = (other for other in waited if rank(held[other]) < rank(first))
            # Two users' requests that are under way together have no order.
            yield from ((name, other) for other in ahead if abs(created[name] - created[other]) > 0.5)
            running[name] = job
        if phase(job) == "Completed":
            running.pop(name, None)
        taken = Counter(key for each in running.values() for key in slots(each))
        free = (
            other for other, each in held.items() if all(taken[key] < n for key, n in slots(each).items())
        )
        free_since = {other: free_since.get(other, at) for other in free}


def most_at_once(pod_events, jobs):
    """For each limit, the most Jobs that had unfinished pods at one time."""
    live, most = {}, Counter()
    for _, change, pod in pod_events:
        live[pod["metadata"]["uid"]] = pod["metadata"]["labels"]["volcano.sh/job-name"]
        if change == "DELETED" or pod["status"].get("phase") == "Succeeded":
            del live[pod["metadata"]["uid"]]
        most |= Counter(key for name in set(live.values()) for key in slots(jobs[name]))
    return most


def await_completion(cluster, job_events, count):
    def latest():
        return Counter({job["metadata"]["uid"]: phase(job) for _, _, job in list(job_events)}.values())

    ended = ("Completed", "Terminated", "Failed")
    wait_for(lambda: sum(map(latest().get, ended, [0] * 3)) == count, "every Job to end", 600, interval=1)
    assert latest() == {"Completed": count}
    assert not cluster.crashed()


@pytest.mark.parametrize(
    ("version", "configuration"), [(NEW, "proportion"), (NEW, "hierarchy"), (OLD, "proportion")]
)
def test_three_users_submit_200_jobs_under_all_three_limits_while_the_leader_is_killed_twice(
    version, configuration
):
    dice = random.Random(SEED)
    with (
        HoldingCluster(configuration, version) as cluster,
        cluster.recording(JOBS) as job_events,
        cluster.recording(PODS) as pod_events,
        cluster.pods_ending_after(1),
    ):
        cluster.create(
            {
                "apiVersion": "scheduling.k8s.io/v1",
                "kind": "PriorityClass",
                "metadata": {"name": "high"},
                "value": 10,
            }
        )
        queues = ["a", "b"] if configuration == "hierarchy" else ["team"]
        cluster.add_queue("team", metadata=limits(IN_ALL, EACH_USER, EACH_NAMESPACE))
        for name in queues if configuration == "hierarchy" else ():
            cluster.add_queue(name, parent="team")
        for name in NAMESPACES:
            cluster.create_namespace(name)
        sweeps = {user: [] for user in USERS}
        for number in range(200):
            spec = {
                "queue": dice.choice(queues),
                **({"priorityClassName": "high"} if dice.random() < 0.25 else {}),
            }
            job = job_of(
                workers(dice.randint(1, 2), {"cpu": "1"}),
                name=f"run-{number}",
                namespace=dice.choice(NAMESPACES),
                **spec,
            )
            sweeps[dice.choice(["ann", *USERS])].append(job)

        def submit(user):
            api = as_user(cluster, user)
            return [api.create(job).checked() for job in sweeps[user]]

        with ThreadPoolExecutor(len(USERS)) as pool:
            stored = pool.map(submit, USERS)
            for completed in (5, 80):
                wait_for(
                    lambda n=completed: sum(phase(j) == "Completed" for *_, j in list(job_events)) >= n,
                    "progress",
                    300,
                    0.3,
                )
                cluster.kill_leader()
            jobs = {job["metadata"]["name"]: job for sweep in stored for job in sweep}
        await_completion(cluster, job_events, len(jobs))
    most = most_at_once(pod_events, jobs)
    allowed = {key: limit for job in jobs.values() for key, limit in slots(job).items()}
    assert {key: most[key] for key, limit in allowed.items() if most[key] > limit} == {}
    assert (most["all"], max(most[key] for key in most if key.startswith("system:"))) == (IN_ALL, EACH_USER)
    assert list(jumps(job_events)) == []
    # One user's Jobs for one namespace and of one priority are released in the order of submission.
    released = dict.fromkeys(job["metadata"]["name"] for *_, job in job_events if not is_marked(job))
    alike = defaultdict(list)
    for job in map(jobs.get, released):
        alike[*slots(job), rank(job)[0]].append(rank(job))
    assert all(ranks == sorted(ranks) for ranks in alike.values())


@pytest.mark.parametrize("version", [NEW, OLD])
def test_twenty_jobs_that_each_fit_a_quota_but_not_together_all_complete_with_whole_gangs(version):
    dice = random.Random(SEED)
    with (
        HoldingCluster(version=version) as cluster,
        cluster.recording(JOBS) as job_events,
        cluster.pods_ending_after(2),
    ):
        quota = {
            "apiVersion": "v1",
            "kind": "ResourceQuota",
            "metadata": {"name": "team"},
            "spec": {"hard": {"cpu": "8"}},
        }
        cluster.create(quota)
        wait_for(lambda: cluster.status(quota).get("used"), "the quota to be counted")
        time.sleep(1)
        sizes = [8 if number == 4 else dice.randint(2, 6) for number in range(20)]
        answers = [
            cluster.api.create(job_of(workers(size, {"cpu": "1"}), name=f"run-{n}"))
            for n, size in enumerate(sizes)
        ]
        await_completion(cluster, job_events, 20)
        assert "it is held until all its pods fit" in answers[-1].warnings[0]
        # No pod was refused, so no gang ever lacked one.
        assert [
            w
            for w in cluster.writes()
            if w["objectRef"]["resource"] == "pods" and w["responseStatus"]["code"] == 403
        ] == []
    released = list(dict.fromkeys(job["metadata"]["name"] for *_, job in job_events if not is_marked(job)))
    # The largest has not been passed by the small ones behind it.
    assert released.index("run-4") <= 4
