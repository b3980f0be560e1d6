"""A load test through an API server. All requests but the Queue edits are dry runs, so nothing is run."""

from __future__ import annotations

import orjson
from locust import FastHttpUser, task
from locust.env import Environment

from loadtests.locustfiles import stage
from loadtests.locustfiles.mix import next_submission

stage.register()


class Submitter(FastHttpUser):
    """A locust user that submits objects to the API server."""

    insecure = False

    def __init__(self, environment: Environment) -> None:
        self.host, self.default_headers, tls = stage.access(environment)
        self.ssl_context_factory = lambda **_: tls
        super().__init__(environment)

    @task
    def submit(self) -> None:
        submission = next_submission(stage.options(self.environment).place)
        obj, path = submission.obj, stage.collection_path(submission.obj)
        if submission.old is None:
            method, path, headers = "POST", f"{path}?dryRun=All", {}
        else:
            method, path = "PATCH", f"{path}/{obj['metadata']['name']}"
            obj, headers = {"spec": obj["spec"]}, {"Content-Type": "application/merge-patch+json"}
        with self.client.request(
            method,
            path,
            name=submission.name,
            data=orjson.dumps(obj).decode(),
            headers=headers,
            catch_response=True,
        ) as response:
            if fault := submission.misjudged(
                response.status_code in (200, 201), response.text or str(response.error)
            ):
                response.failure(fault)
            else:
                response.success()
