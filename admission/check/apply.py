"""What `kubectl apply` makes of a manifest whose object exists already."""

import copy
from typing import Any

import orjson

from admission.kube.decoding import Json
from admission.kube.objects import section

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def applied(manifest: Json, stored: Json) -> Json:
    """The stored object after the manifest is applied to it.

    Maps are merged and lists are replaced. A field that only the last manifest had is removed.
    """
    try:
        last = orjson.loads(section(section(stored, "metadata"), "annotations").get(_LAST_APPLIED, ""))
    except orjson.JSONDecodeError:
        last = {}
    result = copy.deepcopy(stored)
    pending: list[tuple[Json, Json, Any]] = [(result, manifest, last)]
    while pending:
        target, wanted, before = pending.pop()
        before = before if isinstance(before, dict) else {}
        for key in before.keys() - wanted.keys():
            target.pop(key, None)
        for key, value in wanted.items():
            if isinstance(value, dict) and isinstance(target.get(key), dict):
                pending.append((target[key], value, before.get(key)))
            else:
                target[key] = value
    return result
