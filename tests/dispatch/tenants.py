"""Users who may do anything to Jobs, PodGroups, JobFlows and Commands, and what they can see of held work."""

import secrets

from admission.cli import main
from admission.names import HELD, PARKING_QUEUE
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import NAMESPACE
from loadtests.sandbox.dispatch import limits
from loadtests.sandbox.processes import wait_for
from tests.builders import job_of, own_group, workers

_RBAC = "rbac.authorization.k8s.io"
_GROUPS = ["batch.volcano.sh", "flow.volcano.sh", "bus.volcano.sh", "scheduling.volcano.sh"]
_RESOURCES = ["jobs", "cronjobs", "jobflows", "jobtemplates", "commands", "podgroups"]


def let_tenants_in(sandbox):
    role = {"apiVersion": f"{_RBAC}/v1", "kind": "ClusterRole", "metadata": {"name": "tenant"}}
    sandbox.api.apply(
        role | {"rules": [{"apiGroups": _GROUPS, "resources": _RESOURCES, "verbs": ["*"]}]}
    ).checked()
    binding = {
        "kind": "ClusterRoleBinding",
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "tenant"},
        "subjects": [{"apiGroup": _RBAC, "kind": "Group", "name": "system:serviceaccounts:default"}],
    }
    sandbox.api.apply(role | binding).checked()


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


class Team:
    """A namespace and a Queue of the same name, in a sandbox without Volcano's programs."""

    def __init__(self, sandbox, **limited):
        self.sandbox, self.api, self.name = sandbox, sandbox.api, new_name()
        self._controller = as_controller(sandbox)
        sandbox.create_namespace(self.name)
        self.queue = self.api.patch(
            sandbox.create_queue(self.name), {"metadata": limits(**limited)}
        ).checked()

    def submit(self, name, user="ann", cpus=1):
        """Create a Job as the user, and its PodGroup as the controller would."""
        api, job = (
            as_user(self.sandbox, user),
            job_of(workers(cpus, {"cpu": "1"}), name=name, namespace=self.name, queue=self.name),
        )
        wait_for(lambda: is_marked(api.create(job, dry_run=True).checked()), "the server to see the limit")
        answer = api.create(job)
        self.warnings, job = answer.warnings, answer.checked()
        group = own_group(job, queue=self.name, minMember=cpus)
        group["metadata"]["annotations"] = annotations(job)
        self._controller.create(group).checked()
        return job

    def enter(self, job, phase):
        self.api.patch(job, {"status": {"state": {"phase": phase}}}, "status").checked()

    def is_free(self, job):
        return not (is_marked(self.api.get(job).body) or is_parked(self.api, job))

    def await_free(self, job):
        wait_for(lambda: self.is_free(job), f"{job['metadata']['name']} to be released")

    def view(self, capsys, *command):
        assert main([*command, "-n", self.name, f"--kubeconfig={self.sandbox.kubeconfig}"]) == 0
        return capsys.readouterr().out
