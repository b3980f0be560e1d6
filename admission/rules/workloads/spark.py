"""The reader of a SparkApplication, which describes its pods by fields of its own and not by templates."""

import re
from typing import Any

from admission.findings import counted
from admission.kube.quantity import Amounts, amounts, total
from admission.rules.workloads.model import Field, Replicas, Reservation, WorkloadPlan
from admission.settings import Settings

# The JVM's sizes are binary, so that 512m is 512Mi.
_JVM_SIZE = re.compile(r"([0-9]{1,12})([kmgt])b?", re.IGNORECASE)


def application(root: Field, settings: Settings) -> WorkloadPlan:
    """Its gang is the least with which it can work: the driver, and one executor."""
    spec = root["spec"]
    drivers = 0 if spec["mode"].text == "client" else 1
    pods = (_pods(spec, "driver", drivers), _pods(spec, "executor", spec["executor.instances"].count(0) or 1))
    return WorkloadPlan(
        # Without one, the operator's flag --default-batch-scheduler decides.
        spec["batchScheduler"].text,
        () if spec["suspend"].value is True else pods,
        drivers + 1,
        spec.path,
        spec["batchSchedulerOptions.queue"],
        reservation=_reservation(spec, drivers),
    )


def _reservation(spec: Field, drivers: int) -> Reservation:
    """What the operator reserves before the driver starts: the stated resources, or else all first pods."""
    if (stated := spec["batchSchedulerOptions.resources"]).mapping:
        return Reservation(stated.amounts, stated.path, "this asks for")
    instances, dynamic = spec["executor.instances"], spec["dynamicAllocation"]
    if dynamic["enabled"].value is True:
        executors = max(
            each.count(0) for each in (instances, dynamic["initialExecutors"], dynamic["minExecutors"])
        )
    else:
        # The operator's defaulting writes 1, unless sparkConf gives a number. Its sum then takes 2.
        executors = instances.count(2 if spec["sparkConf"].entry("spark.executor.instances").text else 1)
    reserved = total([(drivers, _reserved(spec, "driver")), (executors, _reserved(spec, "executor"))])
    pods = f"{'its driver and' if drivers else 'its'} {counted(executors, 'executor')}"
    return Reservation(reserved, instances.path, f"the operator reserves room for {pods} together, which is")


def _reserved(spec: Field, role_name: str) -> Amounts:
    """One pod's part of the reservation. It has no GPUs, and no size that isn't a quantity, such as 4g."""
    role = spec[role_name]
    cores = role["cores"].count(0 if spec["sparkConf"].entry(f"spark.{role_name}.cores").text else 1)
    cpu = (role["coreRequest"].text if role_name == "executor" else "") or cores or role["coreLimit"].text
    sizes = [(1, amounts({"memory": role[field].text})) for field in ("memory", "memoryOverhead")]
    return total([(1, amounts({"cpu": cpu})), *(sizes if sizes[0][1] else ())])


def _pods(spec: Field, role_name: str, replicas: int) -> Replicas:
    """The pods of one role, at their smallest: Spark adds an overhead to the memory."""
    role, conf = spec[role_name], spec["sparkConf"]
    requests: dict[str, Any] = {}
    requested = role["coreRequest"].text or conf.entry(f"spark.kubernetes.{role_name}.request.cores").text
    if cpu := requested or role["cores"].count(0):
        requests["cpu"] = cpu
    if size := _JVM_SIZE.fullmatch(role["memory"].text):
        requests["memory"] = f"{size[1]}{size[2].upper()}i"
    if device := role["gpu.name"].text:
        requests[device] = role["gpu.quantity"].count(0)
    # A pod template can add tolerations, and may be in a file that we can't read.
    templated = role["template"].mapping or conf.entry(f"spark.kubernetes.{role_name}.podTemplateFile").text
    pod = {
        "containers": [{"name": role_name, "resources": {"requests": requests}}],
        "nodeSelector": spec["nodeSelector"].mapping | role["nodeSelector"].mapping,
        "affinity": role["affinity"].value,
        "tolerations": [{"operator": "Exists"}] if templated else role["tolerations"].value,
        "priorityClassName": role["priorityClassName"].text,
    }
    return Replicas(replicas, Field({"spec": pod}, role.path), as_written=False, minimum=min(replicas, 1))
