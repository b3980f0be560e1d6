"""The writes that hold and release a Job. Each raises ApiError, unless the object is gone or has moved on."""

import time

from admission import kinds
from admission.kube.objects import micro_timestamp
from admission.names import HELD, PARKING_QUEUE
from informers.client import ApiClient, ApiError

_FORBIDDEN, _NOT_FOUND, _CONFLICT, _INVALID = 403, 404, 409, 422


async def give_turn(client: ApiClient, namespace: str, name: str, uid: str) -> None:
    """Remove the Job's annotation. This comes first, so that a restart never parks a Job that has pods."""
    # The API server refuses a change of the uid, so a Job that has taken the name since is safe.
    change = {"metadata": {"uid": uid, "annotations": {HELD: None}}}
    try:
        stored = await client.request("PATCH", f"{kinds.JOB.within(namespace).path}/{name}", change)
    except ApiError as error:
        if error.status not in (_NOT_FOUND, _CONFLICT) and "metadata.uid" not in str(error):
            raise
        return
    if HELD in (stored["metadata"].get("annotations") or {}):
        raise ApiError(_FORBIDDEN, "the webhook lets only the user in its --dispatcher flag release work")


async def unpark(client: ApiClient, group_key: str, queue: str) -> None:
    """Move a parked PodGroup into its queue."""
    namespace, _, name = group_key.partition("/")
    path = f"{kinds.POD_GROUP.within(namespace).path}/{name}"
    change = [
        {"op": "test", "path": "/spec/queue", "value": PARKING_QUEUE},
        {"op": "replace", "path": "/spec/queue", "value": queue},
    ]
    try:
        await client.request("PATCH", path, change, content_type="application/json-patch+json")
    except ApiError as error:
        # A failed test has the same status as some refusals, and no message of its own.
        if error.status == _INVALID and (await client.request("GET", path))["spec"]["queue"] != PARKING_QUEUE:
            return
        if error.status != _NOT_FOUND:
            raise


async def take_turn_away(client: ApiClient, namespace: str, name: str, resource_version: str) -> None:
    """Annotate a suspended Job, unless it has changed since, so that it is held when it is resumed."""
    change = {
        "metadata": {"resourceVersion": resource_version, "annotations": {HELD: micro_timestamp(time.time())}}
    }
    try:
        await client.request("PATCH", f"{kinds.JOB.within(namespace).path}/{name}", change)
    except ApiError as error:
        if error.status not in (_NOT_FOUND, _CONFLICT):
            raise
