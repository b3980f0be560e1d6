"""The way out for spare pods that wait beside a running gang: fewer replicas."""

from admission import kinds
from admission.explain.fields import node_of, task_of
from admission.explain.result import WayOut
from admission.explain.ways_out import kubectl, patching, submitter
from admission.explain.work import ExaminedWork
from admission.kube.decoding import Json
from admission.kube.objects import name_of


def without_waiting_pods(work: ExaminedWork) -> list[WayOut]:
    """The command that scales the work down to the pods which have nodes, if that ends none of those."""
    if not work.has_minimum or work.pods is None:
        return []
    what = "do without the pods that wait"
    if work.job is not None:
        change = _scaled_task(work, work.job)
        return [submitter(f"{what}: {patching([work.job], change)}")] if change else []
    owner = work.owner(kinds.DEPLOYMENT, kinds.STATEFUL_SET)
    if owner is None or owner["spec"].get("replicas") != len(work.pods):
        return []
    if kinds.STATEFUL_SET.describes(owner) and not _are_the_first(work.placed):
        return []
    return [submitter(f"{what}: {kubectl('scale', [owner], f'--replicas={len(work.placed)}')}")]


def _scaled_task(work: ExaminedWork, job: Json) -> list[Json]:
    task_name = task_of(work.unplaced[0])
    placed = [pod for pod in work.pods or () if task_of(pod) == task_name and node_of(pod)]
    for position, task in enumerate(job["spec"]["tasks"]):
        if task.get("name") == task_name and _are_the_first(placed) and "partitionPolicy" not in task:
            new = {
                "replicas": len(placed),
                "minAvailable": min(task.get("minAvailable", len(placed)), len(placed)),
            }
            return [
                {"op": "add", "path": f"/spec/tasks/{position}/{key}", "value": n} for key, n in new.items()
            ]
    return []


def _are_the_first(pods: list[Json]) -> bool:
    """Whether these are the pods with the lowest numbers, which scaling down keeps."""
    return {name_of(pod).rpartition("-")[2] for pod in pods} == set(map(str, range(len(pods))))
