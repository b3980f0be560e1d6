"""The reader of a SparkApplication, which describes its pods by fields of its own and not by templates."""

import re
from typing import Any

from admission.rules.workloads.model import Field, Replicas, WorkloadPlan
from admission.settings import Settings

# The JVM's sizes are binary, so that 512m is 512Mi.
_JVM_SIZE = re.compile(r"([0-9]{1,12})([kmgt])b?", re.IGNORECASE)


def application(root: Field, settings: Settings) -> WorkloadPlan:
    """Its gang is the least with which it can work: the driver, and one executor."""
    spec = root["spec"]
    drivers = 0 if spec["mode"].text == "client" else 1
    pods = (_pods(spec, "driver", drivers), _pods(spec, "executor", spec["executor.instances"].count(0) or 1))
    return WorkloadPlan(
        spec["batchScheduler"].text or "default-scheduler",
        () if spec["suspend"].value is True else pods,
        drivers + 1,
        spec.path,
        spec["batchSchedulerOptions.queue"],
    )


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
