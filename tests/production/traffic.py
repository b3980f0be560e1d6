"""Jobs that are submitted in the background for as long as a test disturbs the server."""

import secrets
import threading
import time

from loadtests import objects
from loadtests.sandbox.processes import wait_for


def invalid_job(name="invalid", metadata=None):
    return objects.job(name, metadata, minAvailable=5)


def was_denied(answer):
    return answer.status == 400 and "denied the request" in answer.message


class Traffic:
    """Runs `submit` again and again. Leaving the block fails the test if a run raised."""

    def __init__(self, submit, threads=2):
        self._submit = submit
        self._over = threading.Event()
        self._threads = [threading.Thread(target=self._run) for _ in range(threads)]
        self._outcomes = []

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.flow()
        return self

    def __exit__(self, error_type, *_):
        try:
            if error_type is None:
                self.flow()
        finally:
            self._over.set()
            for thread in self._threads:
                thread.join()
        failures = [outcome for outcome in self._outcomes if outcome]
        print(f"{len(self._outcomes)} rounds of traffic, {len(failures)} failed")
        assert not failures, failures[:3]

    def flow(self, rounds=10):
        """Wait until that many more rounds have met the present state of things."""
        goal = len(self._outcomes) + len(self._threads) + rounds
        wait_for(lambda: len(self._outcomes) >= goal, "traffic to flow")

    def _run(self):
        while not self._over.is_set():
            try:
                self._submit()
            except Exception as error:
                self._outcomes.append(repr(error))
            else:
                self._outcomes.append("")
            time.sleep(0.02)


def jobs(sandbox, threads=2):
    """Through the API server. In each round a valid Job must be stored, and an invalid one refused."""

    def submit():
        job = objects.job(f"job-{secrets.token_hex(6)}")
        assert sandbox.api.create(job).checked()["spec"]["minAvailable"] == 1
        sandbox.api.delete(job).checked()
        answer = sandbox.api.create(invalid_job(job["metadata"]["name"]))
        assert was_denied(answer), (answer.status, answer.message)

    return Traffic(submit, threads)


def reviews(server):
    """The same, straight to the server, for while there is no API server."""

    def submit():
        assert server.verdict(objects.job(queue="default"))["allowed"]
        assert server.verdict(invalid_job())["status"]["code"] == 400

    return Traffic(submit, threads=1)
