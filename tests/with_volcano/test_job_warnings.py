"""What each warning about a Job says will happen does happen, and a Job that works gets none."""

import base64

import pytest

from loadtests import objects
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import wait_for
from tests.with_volcano.evidence import job, verdict
from tests.with_volcano.harness import NEW, OLD, Volcano

ARGUMENTS, CANNOT_FINISH = "job-plugin-arguments", "job-cannot-finish"
PAIR = ("master", "worker")


@pytest.fixture(scope="module", params=[NEW, OLD])
def volcano(request):
    with Volcano(request.param) as cluster:
        cluster.add_node()
        yield cluster


def submit(volcano, obj, rule=None):
    """Create a Job that the rule warns about, or that none does."""
    answer = volcano.api.create(obj)
    stored = answer.checked()
    assert {warning.rpartition(" ")[2] for warning in answer.warnings} == ({f"[{rule}]"} if rule else set())
    return stored


def environment(volcano, obj):
    pod, *_ = wait_for(lambda: volcano.pods(obj), "a pod")
    return {entry["name"]: entry.get("value") for entry in pod["spec"]["containers"][0].get("env", ())}


def ssh_files(volcano, obj):
    (secret,) = wait_for(lambda: volcano.owned_by(obj, "v1", "Secret"), "the ssh plugin's Secret")
    return {name: base64.b64decode(text or "").decode() for name, text in secret["data"].items()}


@pytest.mark.peers
def test_reading_stops_at_a_fault(volcano):
    cases = [
        (["--port", "1234"], None, "1234"),
        (["--port 1234"], ARGUMENTS, "23456"),
        (["stray", "--port=1234"], ARGUMENTS, "23456"),
        (["--port=1234", "--unknown", "--port=5678"], ARGUMENTS, "1234"),
        (["--port"], ARGUMENTS, "23456"),
        (
            ["--wait-master-timeout=9", "--port=1234"],
            *((None, "1234") if volcano.version == NEW else (ARGUMENTS, "23456")),
        ),
    ]
    jobs = [submit(volcano, job(f"read-{n}", {"pytorch": c[0]}, PAIR), c[1]) for n, c in enumerate(cases)]
    assert [environment(volcano, obj)["MASTER_PORT"] for obj in jobs] == [port for *_, port in cases]


@pytest.mark.peers
def test_switches(volcano):
    off = "--disable-network-policy"
    # The arguments, the warning, and whether a NetworkPolicy is made.
    cases = [
        ([off], None, False),
        ([off, "true"], None, False),
        ([""], None, True),
        ([off, "false"], ARGUMENTS, False),
        ([f"{off}=yes"], ARGUMENTS, True),
        (["--inject-hosts-env=false", off], ARGUMENTS, True),
    ]
    jobs = [submit(volcano, job(f"switch-{n}", {"svc": c[0]}), c[1]) for n, c in enumerate(cases)]
    wait_for(lambda: all(map(volcano.pods, jobs)), "the pods")
    made = [bool(volcano.owned_by(obj, "networking.k8s.io/v1", "NetworkPolicy")) for obj in jobs]
    assert made == [expected for *_, expected in cases]


@pytest.mark.peers
def test_env_ignores_arguments(volcano):
    plain, given = submit(volcano, job("env-a", {"env": []})), job("env-b", {"env": ["A=b"]})
    assert environment(volcano, submit(volcano, given, ARGUMENTS)) == environment(volcano, plain) != {}


@pytest.mark.peers
def test_pytorch_without_a_master_sets_nothing(volcano):
    obj = submit(volcano, job("no-master", {"pytorch": []}), ARGUMENTS)
    assert not {"MASTER_ADDR", "RANK"} & set(environment(volcano, obj))


@pytest.mark.peers
def test_a_bad_tensorflow_port_spoils_only_a_job_of_several_pods(volcano):
    plugins = {"tensorflow": ["--port=70000"]}
    alone = submit(volcano, job("tf-a", plugins))
    several = submit(volcano, job("tf-b", plugins, ["ps", "worker"]), ARGUMENTS)
    unread = submit(volcano, job("tf-c", {"tensorflow": ["--port=x"]}, ["ps", "worker"]), ARGUMENTS)
    assert "TF_CONFIG" not in environment(volcano, alone)
    assert ':70000"' in environment(volcano, several)["TF_CONFIG"]
    assert ':0"' in environment(volcano, unread)["TF_CONFIG"]


@pytest.mark.peers
def test_one_ssh_key_is_no_use(volcano):
    public = submit(volcano, job("key-a", {"ssh": ["--ssh-public-key=mine"]}), ARGUMENTS)
    private = submit(volcano, job("key-b", {"ssh": ["--ssh-private-key=mine"]}), ARGUMENTS)
    both = submit(volcano, job("key-c", {"ssh": ["--ssh-private-key=a", "--ssh-public-key=mine"]}))
    assert ssh_files(volcano, public)["authorized_keys"].startswith("ssh-rsa ")
    assert ssh_files(volcano, private)["authorized_keys"] == ""
    assert ssh_files(volcano, both)["authorized_keys"] == "mine"


@pytest.mark.peers
def test_ssh_port(volcano):
    known = volcano.version == NEW
    good = submit(volcano, job("port-a", {"ssh": ["--ssh-port=2222"]}), None if known else ARGUMENTS)
    bad = submit(volcano, job("port-b", {"ssh": ["--ssh-port=70000"]}), ARGUMENTS)
    assert ("2222" in ssh_files(volcano, good)["config"]) == known
    config = ssh_files(volcano, bad)["config"]
    assert "70000" not in config
    assert ("Port 22\n" in config) == known


@pytest.mark.peers
def test_min_success_above_the_total_fails_a_job_whose_pods_succeed(volcano):
    completing = [{"event": "TaskCompleted", "action": "CompleteJob"}]
    ends = [
        (submit(volcano, job("success-a", minSuccess=1)), "Completed"),
        (submit(volcano, job("success-b", minSuccess=2), CANNOT_FINISH), "Failed"),
        (submit(volcano, job("success-c", minSuccess=2, policies=completing)), "Completed"),
    ]
    for obj, phase in ends:
        volcano.finish(obj)
        wait_for(lambda obj=obj: volcano.phase(obj) in ("Completed", "Failed"), "the Job to end")
        assert volcano.phase(obj) == phase


@pytest.mark.peers
def test_a_gang_that_needs_a_held_back_task_is_not_scheduled(volcano):
    first, optional = objects.task("first"), objects.task("optional", minAvailable=0)

    def last(*names, iteration="all"):
        return objects.task("last", dependsOn={"name": names, "iteration": iteration})

    stuck = submit(volcano, job("gang-a", tasks=[first, last("first")]), CANNOT_FINISH)
    wait_for(lambda: volcano.pods(stuck), "the first pod")
    advised = submit(volcano, job("gang-b", tasks=[first, last("first")], minAvailable=1))
    unheld = submit(volcano, job("gang-c", tasks=[optional, last("optional")], minAvailable=2))
    either = [first, optional, last("first", "optional", iteration="any")]
    any_one = submit(volcano, job("gang-d", tasks=either, minAvailable=3))
    (pod,) = wait_for(lambda: volcano.scheduled(advised), "the first pod to get a node")
    volcano.set_phase(pod, "Running")
    wait_for(lambda: [len(volcano.scheduled(j)) for j in (advised, unheld, any_one)] == [2, 2, 3], "the rest")
    assert (len(volcano.pods(stuck)), volcano.scheduled(stuck)) == (1, [])


@pytest.mark.peers
def test_a_min_available_of_zero_is_replaced_and_one_holds(volcano):
    zero = submit(volcano, job("least-0", tasks=PAIR, minAvailable=0), "job-zero-replaced")
    one = submit(volcano, job("least-1", tasks=PAIR, minAvailable=1))
    groups = [wait_for(lambda obj=obj: volcano.owned_by(obj), "the PodGroup")[0] for obj in (zero, one)]
    assert [group["spec"]["minMember"] for group in groups] == [2, 1]


@pytest.mark.peers
def test_a_max_retry_of_zero_restarts_and_one_does_not(volcano):
    if volcano.version == OLD:
        pytest.skip("what this controller makes of a restart varies from run to run")
    policies = [{"event": "PodFailed", "action": "RestartJob"}]
    zero = submit(volcano, job("retry-0", maxRetry=0, policies=policies), "job-zero-replaced")
    one = submit(volcano, job("retry-1", maxRetry=1, policies=policies))
    for obj in (zero, one):
        volcano.finish(obj, "Failed", 1)
    wait_for(lambda: volcano.phase(one) == "Failed", "the Job to fail")
    wait_for(lambda: volcano.status(zero).get("retryCount") and volcano.phase(zero) == "Pending", "a retry")
    assert zero["spec"]["maxRetry"] == 3


@pytest.mark.peers
def test_an_unknown_action_on_an_exit_code_does_nothing(volcano):
    def on_exit(name, action):
        return job(name, policies=[{"exitCode": 3, "action": action}])

    ends = [
        (submit(volcano, on_exit("exit-a", "AbortJob")), "Aborted"),
        (submit(volcano, on_exit("exit-b", "SyncJob"), "job-exit-code-action"), "Failed"),
        (submit(volcano, on_exit("exit-c", "Abort"), "job-exit-code-action"), "Failed"),
    ]
    for obj, phase in ends:
        volcano.finish(obj, "Failed", 3)
        wait_for(lambda obj=obj: volcano.phase(obj) in ("Aborted", "Failed"), "the Job to end")
        assert volcano.phase(obj) == phase


@pytest.mark.parametrize("version", [NEW, OLD])
def test_volcanos_examples_get_only_warnings_that_are_true(volcano_data, version):
    documents = [obj for file in (volcano_data / "examples").glob("*.yaml") for obj in read_manifests(file)]
    jobs = [
        obj for obj in documents if (obj["apiVersion"], obj["kind"]) == ("batch.volcano.sh/v1alpha1", "Job")
    ]
    assert jobs
    warned = {obj["metadata"]["name"]: rules for obj in jobs if (rules := verdict(version, obj)[1])}
    # The first three pair PodFailed with restartPolicy OnFailure. The last leaves its restartPolicy out.
    never_fire = ("ctr-volcano", "mxnet-job", "test-job-webhook-disallow")
    expected = {name: {"job-policy-never-fires"} for name in never_fire}
    assert warned == expected | {"elastic-job": {"job-never-completes"}}
