"""Objects with `managedFields` that a JSON library would not write or read, sent as plain bytes."""

from __future__ import annotations

import orjson
import urllib3

from loadtests.sandbox.api import Api, Json
from loadtests.sandbox.processes import SandboxError

NOT_UTF_8 = b'{"f:\xff":{}}'


def nested_fields(depth: int) -> bytes:
    """A `fieldsV1` value that is nested `depth` levels deep."""
    return b'{"f:a":' * depth + b"{}" + b"}" * depth


def send(api: Api, method: str, path: str, body: bytes | None = None) -> bytes:
    """Make an API call that must succeed, and return its answer undecoded."""
    content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {api.token}", "Content-Type": content_type}
    with urllib3.PoolManager(ca_certs=str(api.ca_file), retries=False, timeout=60) as pool:
        response = pool.request(method, api.url + path, body=body, headers=headers)
    if response.status >= 300:
        raise SandboxError(f"{method} {path} was answered with {response.status}: {response.data[:500]!r}")
    return response.data


def store_with_managed_fields(api: Api, obj: Json, fields: bytes) -> bytes:
    """Create the object with these bytes as the `fieldsV1` of one manager. Returns the stored JSON."""
    entry = {
        "manager": "odd",
        "operation": "Update",
        "apiVersion": obj["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": orjson.Fragment(fields),
    }
    body = orjson.dumps(obj | {"metadata": obj["metadata"] | {"managedFields": [entry]}})
    return send(api, "POST", api.collection_path(obj), body)
