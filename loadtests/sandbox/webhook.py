"""A running webhook server, ours or Volcano's, and direct calls to it."""

from __future__ import annotations

from pathlib import Path
from typing import Self

import orjson
import urllib3

from loadtests.sandbox.api import Json
from loadtests.sandbox.processes import LOOPBACK, Child, SandboxError


class Webhook:
    """A webhook's process with an HTTPS client for it. As a context manager, it stops the process on exit."""

    def __init__(self, process: Child, port: int, ca_file: Path) -> None:
        self.process, self.port = process, port
        self.url = f"https://{LOOPBACK}:{port}"
        self._pool = urllib3.PoolManager(ca_certs=str(ca_file), maxsize=32, retries=False, timeout=30)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.clear()
        self.process.stop()

    def get(self, path: str) -> urllib3.BaseHTTPResponse:
        return self._pool.request("GET", self.url + path)

    def post(self, path: str, body: bytes) -> urllib3.BaseHTTPResponse:
        return self._pool.request(
            "POST", self.url + path, body=body, headers={"Content-Type": "application/json"}
        )

    def review(self, path: str, review: Json) -> Json:
        """The `response` part of the answer to an AdmissionReview."""
        answer = self.post(path, orjson.dumps(review))
        if answer.status != 200:
            raise SandboxError(f"{path} answered HTTP {answer.status}: {answer.data.decode()}")
        response: Json = orjson.loads(answer.data)["response"]
        return response

    def is_ready(self) -> bool:
        try:
            # Volcano has no /readyz, and listens only once it is ready.
            return self.get("/readyz").status in (200, 404)
        except urllib3.exceptions.HTTPError:
            return False
