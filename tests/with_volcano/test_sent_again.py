"""What Volcano's controller and scheduler do with a Job whose file is sent again, and with a mended one."""

import json
import re
import secrets
import shlex
import subprocess
import sys
import time

import pytest

from loadtests.objects import job, task
from loadtests.sandbox.processes import wait_for
from tests.builders import CLAIM
from tests.cases.meaning import meaning
from tests.rules.updates.sending import HELM_WAYS, KUBECTL_WAYS, mutating_on, send
from tests.with_volcano.harness import NEW, OLD, Volcano

pytestmark = pytest.mark.peers

VOLUMES = [{"mountPath": "/checkpoints", "volumeClaim": CLAIM}]
# These meet a field conflict with the controller, before admission.
CONFLICTING = ("server-side", "helm-4")


@pytest.fixture(scope="module", params=[NEW, OLD])
def volcano(request):
    with Volcano(request.param) as cluster:
        cluster.add_node()
        yield cluster


def two_jobs(name, **labels):
    tasks = [task(replicas=2), task("launcher", dependsOn={"name": ["worker"]})]
    return [
        job(f"{name}-staged", {"labels": labels}, minAvailable=2, volumes=VOLUMES, tasks=tasks),
        job(f"{name}-gang", {"labels": labels}, volumes=VOLUMES, tasks=[task(replicas=3)]),
    ]


def claims(volcano, stored):
    return [claim["metadata"]["name"] for claim in volcano.owned_by(stored, "v1", "PersistentVolumeClaim")]


def settled(volcano, written, pods):
    wait_for(lambda: len(volcano.pods(written)) == pods, f"{pods} pods")
    return volcano.api.get(written).checked()


@pytest.mark.parametrize("operations", [("CREATE", "UPDATE"), ("CREATE",)], ids=["hook", "no hook"])
def test_a_file_sent_again_leaves_its_jobs_as_they_were(volcano, operations):
    before = {}
    with mutating_on(volcano, *operations):
        for way in (*KUBECTL_WAYS, *HELM_WAYS):
            name = f"t{secrets.token_hex(3)}"
            staged, gang = two_jobs(name)
            first = send(volcano, way, staged, gang, first=True)
            assert first.returncode == 0, first.stderr
            before[way] = settled(volcano, staged, 2), settled(volcano, gang, 3)
            again = send(volcano, way, *two_jobs(name, sent="again"))
            if way in CONFLICTING:
                assert "conflict" in again.stderr
                assert "denied the request" not in again.stderr
            elif "UPDATE" in operations or way == "helm-3":
                # Helm 3 sends only what differs from the last release, which leaves both lists out.
                assert again.returncode == 0, again.stderr
            else:
                assert "this update would drop it" in again.stderr
    # Long enough for the controller to act on any damage.
    time.sleep(2)
    for way, (staged, gang) in before.items():
        for stored, pods in ((staged, 2), (gang, 3)):
            # The controller's encoding had added empty structs, such as `resources: {}`.
            assert meaning(volcano.api.get(stored).body["spec"]) == meaning(stored["spec"]), way
            assert claims(volcano, stored) == [stored["spec"]["volumes"][0]["volumeClaimName"]], way
            assert len(volcano.pods(stored)) == pods, way
            assert [group["spec"]["minMember"] for group in volcano.owned_by(stored)] == [pods], way
    for pod in volcano.pods(staged):
        volcano.set_phase(pod, "Running")
    assert settled(volcano, staged, 3)


@pytest.mark.parametrize("way", ["apply", "replace", "helm-3", "helm-4-forced"])
def test_more_replicas_get_the_same_claim(volcano, way):
    _, gang = two_jobs(f"t{secrets.token_hex(3)}")
    assert send(volcano, way, gang, first=True).returncode == 0
    stored = settled(volcano, gang, 3)
    gang["spec"]["tasks"][0]["replicas"] = 4
    assert send(volcano, way, gang).returncode == 0
    assert settled(volcano, gang, 4)["spec"]["minAvailable"] == 3
    assert mounted(volcano, gang) == set(claims(volcano, stored))
    assert len(claims(volcano, stored)) == 1


def mounted(volcano, stored):
    volumes = (volume for pod in volcano.pods(stored) for volume in pod["spec"]["volumes"])
    return {v["persistentVolumeClaim"]["claimName"] for v in volumes if "persistentVolumeClaim" in v}


def damage(volcano, name):
    command = [sys.executable, "-m", "admission", "audit", "-o", "json", f"--kubeconfig={volcano.kubeconfig}"]
    findings = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["findings"]
    return [each["message"] for each in findings if (each["name"], each["rule"]) == (name, "job-damaged")]


def mends(volcano, name):
    return [shlex.split(mend) for mend in re.findall("run kubectl (.*)", "\n".join(damage(volcano, name)))]


def test_audit_finds_a_damaged_job_and_its_mend_brings_the_data_back(volcano):
    _, gang = two_jobs("damaged")
    volcano.create(gang)
    whole = settled(volcano, gang, 3)
    (original,) = claims(volcano, whole)
    # Creation times have whole seconds.
    time.sleep(1.1)
    with volcano.unhooked():
        assert send(volcano, "replace", gang | {"spec": gang["spec"] | {"queue": "default"}}).returncode == 0
        wait_for(lambda: len(volcano.status(gang)["controlledResources"]) == 2, "a second claim")
    for mend in mends(volcano, "damaged-gang"):
        done = volcano.kubectl(*mend)
        assert done.returncode == 0, done.stderr
    spec = volcano.api.get(gang).body["spec"]
    assert (spec["minAvailable"], spec["tasks"][0]["minAvailable"]) == (3, 3)
    assert damage(volcano, "damaged-gang") == []
    gone = volcano.pods(gang)[0]
    volcano.api.delete(gone).checked()
    wait_for(lambda: volcano.api.get(gone).ok, "the pod to be made again")
    assert mounted(volcano, gang) == {original}
    schedulers = sorted(pod["spec"]["schedulerName"] for pod in volcano.pods(gang))
    assert schedulers == ["volcano"] * 3
    assert wait_for(lambda: volcano.owned_by(whole)[0]["spec"].get("minMember") == 3, "the gang")


def test_one_round_of_mends_is_enough_for_a_job_that_was_created_unhooked(volcano):
    bare = job("bare", queue="default", schedulerName="volcano", tasks=[task(replicas=2)])
    with volcano.unhooked():
        volcano.create(bare)
    for mend in mends(volcano, "bare"):
        done = volcano.kubectl(*mend)
        assert done.returncode == 0, done.stderr
    assert damage(volcano, "bare") == []
    stored = settled(volcano, bare, 2)
    assert wait_for(lambda: volcano.owned_by(stored)[0]["spec"].get("minMember") == 2, "the gang")


def test_audit_finds_a_job_whose_pods_go_to_the_default_scheduler(volcano):
    stray = job("stray", queue="default")
    with volcano.unhooked():
        volcano.create(stray)
    (pod,) = wait_for(lambda: volcano.pods(stray), "its pod")
    assert pod["spec"]["schedulerName"] == "default-scheduler"
    assert "pods go to Kubernetes' default scheduler" in "\n".join(damage(volcano, "stray"))
    for mend in mends(volcano, "stray"):
        assert volcano.kubectl(*mend).returncode == 0
    assert damage(volcano, "stray") == []
