"""Users who may do anything to Jobs, PodGroups, JobFlows and Commands, and what they can see of held work."""

import secrets

from admission.names import HELD, PARKING_QUEUE
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import NAMESPACE

_RBAC = "rbac.authorization.k8s.io"
_GROUPS = ["batch.volcano.sh", "flow.volcano.sh", "bus.volcano.sh", "scheduling.volcano.sh"]
_RESOURCES = ["jobs", "cronjobs", "jobflows", "jobtemplates", "commands", "podgroups"]


def let_tenants_in(sandbox):
    role = {"apiVersion": f"{_RBAC}/v1", "kind": "ClusterRole", "metadata": {"name": "tenant"}}
    sandbox.api.create(
        role | {"rules": [{"apiGroups": _GROUPS, "resources": _RESOURCES, "verbs": ["*"]}]}
    ).checked()
    binding = {
        "kind": "ClusterRoleBinding",
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "tenant"},
        "subjects": [{"apiGroup": _RBAC, "kind": "Group", "name": "system:serviceaccounts:default"}],
    }
    sandbox.api.create(role | binding).checked()


def user_name(name):
    return f"system:serviceaccount:default:{name}"


def as_user(sandbox, name):
    return sandbox.client(sandbox.token("default", name))


def as_controller(sandbox):
    peers.kubeconfig_for(sandbox, "volcano-controllers")
    return sandbox.client(sandbox.token(NAMESPACE, "volcano-controllers"))


def new_name():
    return f"team-{secrets.token_hex(3)}"


def group_of(job):
    """The identity of a stored Job's PodGroup."""
    metadata = job["metadata"]
    own = {"namespace": metadata["namespace"], "name": f"{metadata['name']}-{metadata['uid']}"}
    return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup", "metadata": own}


def annotations(obj):
    return obj["metadata"].get("annotations") or {}


def is_marked(obj):
    return HELD in annotations(obj)


def is_parked(api, job):
    return (found := api.get(group_of(job))).ok and found.body["spec"]["queue"] == PARKING_QUEUE
