"""Our server and Volcano's, side by side on one API server."""

import base64
import copy
import itertools
from contextlib import ExitStack

import orjson

from admission.engine import patch
from loadtests import objects
from loadtests.sandbox import peers
from loadtests.sandbox.processes import wait_for
from tests.builders import GROUP_NAME, defaulted_job, namespace, stored_queue
from tests.cases.model import OLD, Ask, Outcome


class Pair:
    def __init__(self, sandbox, version):
        self.sandbox, self.version = sandbox, version
        self._servers, self._started_with = ExitStack(), None
        self._stored = []
        self._markers = (f"marker-{number}" for number in itertools.count())

    def close(self):
        self._servers.close()

    def stage(self, scene, *our_flags):
        """Give both servers the scene's flags and objects."""
        if (started_with := (scene.flags, scene.conf, (*scene.rule_flags, *our_flags))) != self._started_with:
            self._start(*started_with)
            self._started_with = started_with
        while self._stored:
            self.sandbox.api.delete(self._stored.pop()).checked()
        for obj in scene.objects:
            self.store(obj)
        self._await_caches(scene.settings.get("scheduler_names", ["volcano"])[0])

    def ask(self, ask):
        """Our outcome, and Volcano's."""
        return outcome(self.ours, ask), outcome(self.theirs, ask)

    def _start(self, flags, conf, our_flags):
        self._servers.close()
        if conf is not None:
            flags = [*flags, f"--admission-conf={self.sandbox.write('admission.conf', conf)}"]
        ours = (*flags, "--cache-wait=0", f"--volcano-version={self.version}", *our_flags)
        self.ours = self._servers.enter_context(self.sandbox.start_webhook(*ours, wait=False))
        theirs = (*flags, "--kube-api-qps=10000", "--kube-api-burst=10000")
        self.theirs = self._servers.enter_context(
            peers.start_volcano_webhook(self.sandbox, self.version, *theirs)
        )
        self.ours.process.wait_until(self.ours.is_ready)

    def store(self, obj):
        """Add an object, until the next scene."""
        api = self.sandbox.api
        # No controller finishes the deletion of a Namespace here, so they are overwritten.
        if obj["kind"] == "Namespace":
            api.apply(obj).checked()
            return
        api.create(obj).checked()
        self._stored.append(obj)
        if obj["kind"] == "Queue" and obj["status"]["state"]:
            # The schema of 1.8 demands `allocated`.
            status = obj["status"] | {"allocated": obj["status"]["allocated"] or {}}
            api.patch(obj, {"status": status}, "status").checked()

    def _await_caches(self, scheduler):
        """A watch keeps its order, so a server that has seen a last object of a kind has seen the rest."""
        name = next(self._markers)
        for obj in (stored_queue(name), namespace("marker", name), objects.pod_group(name, queue=name)):
            self.store(obj)
        job = Ask("/jobs/validate", defaulted_job(queue=name))
        queue = {} if self.version == OLD else {"queue": "default"}
        group = Ask("/podgroups/mutate", objects.pod_group("g", {"namespace": "marker"}, **queue))
        metadata = {"annotations": {GROUP_NAME: name}}
        pod = Ask("/pods/validate", objects.pod("p", metadata, schedulerName=scheduler))

        def caught_up():
            # A Queue that is seen before its state is admitted with a warning.
            return all(
                found.allowed and not found.message for found in (*self.ask(job), *self.ask(pod))
            ) and all(found.obj["spec"].get("queue") == name for found in self.ask(group))

        wait_for(caught_up, "both servers to see the scene")


def outcome(server, ask):
    response = server.review(ask.path, objects.review(ask.obj, ask.old, user=ask.user, dry_run=True))
    if not response["allowed"]:
        return Outcome(False, message=response["status"]["message"])
    operations = orjson.loads(base64.b64decode(response.get("patch", "")) or b"[]") or []
    assert all(operation["op"] in ("add", "replace") for operation in operations), operations
    patched = copy.deepcopy(ask.obj)
    try:
        patch.apply(patched, [patch.Add(each["path"], each.get("value")) for each in operations])
    except KeyError as missing:
        # The API server fails such a request.
        return Outcome(False, message=f"the patch needs the missing member {missing}")
    return Outcome(True, patched, "; ".join(response.get("warnings", ())))
