"""Calls through the `kubernetes` package, for setting up tests and seeing what the API server answers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from kubernetes.client import ApiClient, Configuration

from loadtests.sandbox.processes import SandboxError

Json = dict[str, Any]

_WARNING = re.compile(r'299 - "(.*)"')


@dataclass(frozen=True)
class Answer:
    """The API server's answer to a call, with the text of its Warning headers."""

    status: int
    body: Json
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return self.status < 300

    @property
    def message(self) -> str:
        return str(self.body.get("message", ""))

    def checked(self) -> Json:
        """The body of a successful answer. Raises SandboxError for any other."""
        if not self.ok:
            raise SandboxError(f"the API server answered {self.status}: {self.message}")
        return self.body


class Api:
    """An API client for one user, with no retries. It finds an object's path from its kind and name."""

    def __init__(self, url: str, ca_file: Path, token: str) -> None:
        self.url, self.ca_file, self.token = url, ca_file, token
        configuration = Configuration(url, ssl_ca_cert=str(ca_file), retries=False)
        # The sandbox is on loopback, whatever proxy the environment names.
        configuration.connection_pool_maxsize, configuration.proxy = 32, None
        self._client = ApiClient(configuration)
        self._resources: dict[tuple[str, str], Json] = {}

    def close(self) -> None:
        self._client.rest_client.pool_manager.clear()

    def request(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> Answer:
        sent = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        response = self._client.call_api(method, self.url + path, sent, body, _request_timeout=60).response
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        content = orjson.loads(response.data) if is_json else {"message": response.data.decode()}
        # Headers arrive decoded as Latin-1, and a warning is a quoted string of UTF-8.
        headers = (header.encode("latin-1").decode() for header in response.headers.getlist("Warning"))
        warnings = [re.sub(r"\\(.)", r"\1", m[1]) for header in headers if (m := _WARNING.fullmatch(header))]
        return Answer(response.status, content, warnings)

    def collection_path(self, obj: Json) -> str:
        version, kind = obj["apiVersion"], obj["kind"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if (version, kind) not in self._resources:
            for found in self.request("GET", root).body.get("resources", []):
                if "/" not in found["name"]:
                    self._resources[version, found["kind"]] = found
        if (resource := self._resources.get((version, kind))) is None:
            raise SandboxError(f"the API server does not serve {kind} in {version}")
        if resource["namespaced"]:
            root += f"/namespaces/{obj['metadata'].get('namespace', 'default')}"
        return f"{root}/{resource['name']}"

    def path(self, obj: Json) -> str:
        return f"{self.collection_path(obj)}/{obj['metadata']['name']}"

    def get(self, obj: Json) -> Answer:
        return self.request("GET", self.path(obj))

    def create(self, obj: Json, *, dry_run: bool = False) -> Answer:
        return self.request("POST", self.collection_path(obj) + ("?dryRun=All" if dry_run else ""), obj)

    def replace(self, obj: Json) -> Answer:
        return self.request("PUT", self.path(obj), obj)

    def patch(self, obj: Json, change: Json, subresource: str = "") -> Answer:
        path = f"{self.path(obj)}/{subresource}" if subresource else self.path(obj)
        return self.request("PATCH", path, change, "application/merge-patch+json")

    def apply(self, obj: Json) -> Answer:
        path = f"{self.path(obj)}?fieldManager=sandbox&force=true"
        return self.request("PATCH", path, obj, "application/apply-patch+yaml")

    def delete(self, obj: Json) -> Answer:
        return self.request("DELETE", self.path(obj))
