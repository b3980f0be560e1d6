"""A load test that calls the webhook directly over TLS, as an API server would: mutate, then validate."""

from __future__ import annotations

import base64
import ssl
from argparse import ArgumentParser
from typing import Any

import orjson
from locust import FastHttpUser, events, task
from locust.env import Environment

from admission.engine import patch
from loadtests import objects
from loadtests.locustfiles import stage
from loadtests.locustfiles.mix import Submission, next_submission


def _add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--webhook-ca", default="", help="a file with the CA of the webhook at --host")


stage.register()
_hooks: Any = events
_hooks.init_command_line_parser.add_listener(_add_options)


class ApiServer(FastHttpUser):
    """A locust user that plays the API server."""

    def __init__(self, environment: Environment) -> None:
        tls = ssl.create_default_context(cafile=stage.options(environment).webhook_ca or None)
        # The webhook's certificate names the Service, and a test reaches it by some other address.
        tls.check_hostname = False
        self.ssl_context_factory = lambda **_: tls
        self.default_headers = {"Content-Type": "application/json"}
        super().__init__(environment)

    @task
    def submit(self) -> None:
        submission = next_submission(stage.options(self.environment).place)
        plural = f"{submission.obj['kind'].lower()}s"
        if plural in ("jobs", "podgroups"):
            self._review(f"/{plural}/mutate", submission._replace(refusal=""))
        self._review(f"/{plural}/validate", submission)

    def _review(self, path: str, submission: Submission) -> None:
        """Check the verdict, and apply the patch to the submission's object."""
        sent = objects.review(submission.obj, submission.old, dry_run=True)
        name = f"{path} ({submission.name})"
        with self.client.post(path, orjson.dumps(sent).decode(), name=name, catch_response=True) as response:
            if response.status_code != 200:
                response.failure(f"HTTP {response.status_code}: {response.text or response.error}")
                return
            answer = orjson.loads(response.content)["response"]
            fault = submission.misjudged(answer["allowed"], answer.get("status", {}).get("message", ""))
            if fault or answer["uid"] != sent["request"]["uid"]:
                response.failure(fault or "the reply is to another request")
            elif "patch" in answer:
                operations = orjson.loads(base64.b64decode(answer["patch"]))
                patch.apply(submission.obj, [patch.Add(each["path"], each["value"]) for each in operations])
