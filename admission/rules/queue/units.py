"""The check of a Queue's amounts of memory and storage for a slip in their unit."""

from admission.cluster import Cluster
from admission.engine import Request
from admission.findings import Finding, Findings, key_path, quoted
from admission.rules import units
from admission.rules.queue.model import RESOURCE_PATHS, Queue


@units.memory_unit.also()
def memory_unit(request: Request[Queue], cluster: Cluster) -> Findings:
    """A capability, deserved amount or guarantee of a few bytes."""
    for resources, path in RESOURCE_PATHS.items():
        written = request.obj.spec.written(resources)
        for name in units.IN_BYTES:
            if name in written and (slip := units.unit_slip(written[name])):
                problem = f"{quoted(written[name])} {slip[0]}, so the queue gets next to nothing by it"
                yield Finding(key_path(path, name), problem, f"write {slip[1]}")
