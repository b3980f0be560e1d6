"""The rule for an amount of memory or storage whose unit is a slip."""

from admission.cluster import Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, key_path, quoted
from admission.kube.quantity import MILLI, UNIT, Quantity, parse
from admission.volcano.job import Job

IN_BYTES = ("memory", "ephemeral-storage")
_MEBIBYTE = 2**20 * UNIT
_OUTCOMES = {"requests": "next to nothing is reserved for the pod", "limits": "the container can't run in it"}


@rule("memory-unit", WARN)
def memory_unit(request: Request[Job], cluster: Cluster) -> Findings:
    """Memory or storage of a few bytes, such as 512m for 512Mi.

    To Kubernetes, `m` means thousandths, and a plain number means bytes. Such a request reserves next to
    nothing, and no container runs within such a limit. Write `Mi` or `Gi`.
    """
    for position, task in enumerate(request.obj.spec.tasks):
        pod = task.template.spec
        for field, containers in (("initContainers", pod.init_containers), ("containers", pod.containers)):
            for index, container in enumerate(containers):
                resources = container.resources
                for side, written in (("requests", resources.requests), ("limits", resources.limits)):
                    for name in IN_BYTES:
                        if name in written and (slip := unit_slip(written[name])):
                            path = f"spec.tasks[{position}].template.spec.{field}[{index}].resources.{side}"
                            problem = f"{quoted(written[name])} {slip[0]}, so {_OUTCOMES[side]}"
                            yield Finding(key_path(path, name), problem, f"write {slip[1]}")


def unit_slip(written: Quantity) -> tuple[str, str] | None:
    """What the amount means and what was probably meant, if it is below 1Mi for want of the right unit."""
    amount = parse(written)
    if amount is None or not 0 < amount < _MEBIBYTE:
        return None
    if str(written).endswith("m"):
        return "is in thousandths of a byte", f"{amount // MILLI}Mi"
    if str(written).isdecimal():
        return "is in bytes", f"{written}Mi or {written}Gi"
    return None
