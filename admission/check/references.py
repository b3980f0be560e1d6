"""The Queues and JobTemplates that a manifest names, so that `check` can say which it has not seen."""

from collections.abc import Iterator

from admission import kinds
from admission.cluster import DEFAULT_QUEUE, QUEUE_NAME, ROOT_QUEUE
from admission.judge.identity import Identity, identity, is_volcanos
from admission.kube.decoding import Json
from admission.kube.objects import section


def references(obj: Json) -> Iterator[Identity]:
    """The objects that this one depends on, except for the queues that Volcano creates itself."""
    spec = section(obj, "spec")
    # A CronJob has its Job one level down.
    job = section(section(spec, "jobTemplate"), "spec") or spec
    if is_volcanos(obj["apiVersion"]):
        queues = [job.get("queue"), spec.get("parent")]
    else:
        pod = obj if obj["kind"] == "Pod" else section(job, "template")
        policy = section(section(spec, "runPolicy"), "schedulingPolicy")
        queues = [section(section(pod, "metadata"), "annotations").get(QUEUE_NAME), policy.get("queue")]
    for name in queues:
        if isinstance(name, str) and name not in ("", DEFAULT_QUEUE, ROOT_QUEUE):
            yield Identity(*kinds.QUEUE.key, "", name)
    for flow in flows if isinstance(flows := spec.get("flows"), list) else ():
        if isinstance(flow, dict) and isinstance(name := flow.get("name"), str):
            yield Identity(*kinds.JOB_TEMPLATE.key, identity(obj).namespace, name)
