"""Puts work into a real API server, with what Volcano's programs and a kubelet would write about it."""

from itertools import count

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests import builders
from tests.builders import workers

TEAM = "team"
numbers = count()


def create(cluster, obj, status=None):
    stored = cluster.api.create(obj | {"metadata": obj["metadata"] | {"namespace": TEAM}}).checked()
    if status is None:
        return stored
    return cluster.api.patch(
        stored, {"status": status}, "" if obj["kind"] == "PodGroup" else "status"
    ).checked()


def new_job(cluster, *tasks, group_phase=None, **spec):
    """A Pending Job, with its PodGroup if that is given a phase."""
    spec.setdefault("schedulerName", "volcano")
    job = builders.job_of(*tasks or [workers()], name=f"job-{next(numbers)}", **spec)
    job = create(cluster, job, {"state": {"phase": "Pending"}})
    group = builders.own_group(job, queue=job["spec"]["queue"], minResources={"cpu": "2"})
    return job, group_phase and create(cluster, group, {"phase": group_phase})


def placed_pod(cluster, waiting=None, **spec):
    pod = objects.pod(f"pod-{next(numbers)}", nodeName="node", **spec)
    status = {"name": "main", "image": pod["spec"]["containers"][0]["image"], "imageID": "", "ready": False}
    state = {"waiting": waiting or {"reason": "ContainerCreating"}}
    return create(cluster, pod, {"containerStatuses": [status | {"restartCount": 0, "state": state}]})


def add_event(cluster, obj, reason, message, **fields):
    about = {
        "apiVersion": obj["apiVersion"],
        "kind": obj["kind"],
        **{key: obj["metadata"][key] for key in ("namespace", "name", "uid")},
    }
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": f"event-{next(numbers)}"}}
    create(cluster, event | {"involvedObject": about, "reason": reason, "message": message, **fields})


def tenant(cluster, *resources):
    """The name and the flag of an account that may get and list these in one namespace, and nothing else."""
    name = f"tenant-{next(numbers)}"
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
    rules = [{"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list"]}]
    create(cluster, rbac | {"kind": "Role", "rules": rules})
    subjects = [{"kind": "ServiceAccount", "name": name, "namespace": TEAM}]
    create(
        cluster,
        rbac | {"kind": "RoleBinding", "roleRef": {"kind": "Role", "name": name}, "subjects": subjects},
    )
    token = cluster.token(TEAM, name)
    api, path = cluster.client(token), cluster.api.collection_path(objects.job(metadata={"namespace": TEAM}))
    wait_for(lambda: api.request("GET", path).ok, "the role to take effect")
    return name, f"--kubeconfig={cluster.write_kubeconfig(name, token)}"
