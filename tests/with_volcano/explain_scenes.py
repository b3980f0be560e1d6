"""Kinds of stuck work, each made in a namespace of its own so that they can stand side by side.

A scene makes its objects and gives the one to explain. If a kubelet or a second Job has a part in it, the
scene is a generator: it yields where it would wait, and is resumed once every other scene has begun.
"""

from typing import NamedTuple

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests import builders
from tests.builders import GPU, GROUP_NAME, QUEUE_NAME, sized, workers
from tests.with_volcano.evidence import flow_object

FPGA, NPU, TPU = "example.com/fpga", "example.com/npu", "example.com/tpu"
NODES = {
    "large": {"cpu": "400", "memory": "1Ti", FPGA: "8", NPU: "8", TPU: "8"},
    **{pool: {"cpu": "2"} for pool in ("busy", "tainted", "lost")},
    **{f"gpu-{index}": {"cpu": "2", GPU: "1"} for index in range(2)},
}
ON_LARGE = {"nodeSelector": {"pool": "large"}}


class Scene(NamedTuple):
    make: object
    # The ID of the first cause.
    cause: str
    # What its first sentence has to say, and what the lines below have to.
    sentence: str
    details: tuple[str, ...]


SCENES = {}


def scene(cause, sentence, *details):
    def declare(make):
        SCENES[make.__name__.replace("_", "-")] = Scene(make, cause, sentence, details)
        return make

    return declare


class Stage:
    """One namespace of the cluster."""

    def __init__(self, volcano, name):
        self.volcano, self.name = volcano, name
        volcano.create_namespace(name)
        self.core("ServiceAccount", "default")

    def create(self, obj):
        return self.volcano.create(obj | {"metadata": obj["metadata"] | {"namespace": self.name}})

    def core(self, kind, name, **fields):
        return self.create({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields})

    def job(self, *tasks, name="train", **spec):
        return self.create(objects.job(name, tasks=list(tasks or [workers(**ON_LARGE)]), **spec))

    def queue(self, **spec):
        """A queue with the namespace's name."""
        return self.volcano.add_queue(self.name, **spec)

    def quota(self, hard, used=None):
        quota = builders.quota(hard, used, namespace=self.name)
        self.volcano.api.patch(self.create(quota), {"status": quota["status"]}, "status").checked()

    def placed(self, job):
        return wait_for(lambda: self.volcano.scheduled(job), f"a pod on a node in {self.name}")[0]

    def wait_in(self, pod, reason, message="", statuses="containerStatuses", container="main"):
        """Report a container as waiting, as its kubelet would."""
        state = {"waiting": {"reason": reason, "message": message}}
        image = pod["spec"]["containers"][0]["image"]
        status = {"name": container, "image": image, "imageID": "", "ready": False, "restartCount": 0}
        self.volcano.api.patch(pod, {"status": {statuses: [status | {"state": state}]}}, "status").checked()

    def flow(self, *steps):
        return self.create(builders.job_flow(*steps))

    def template(self, name, *tasks, **spec):
        spec = {"tasks": list(tasks or [workers(**ON_LARGE)]), **spec}
        return self.create(flow_object("JobTemplate", name, spec))


def mounting(source):
    container = sized(volumeMounts=[{"name": "data", "mountPath": "/data"}])
    return workers(containers=[container], volumes=[{"name": "data", **source}], **ON_LARGE)


# Queues


@scene("fits-queue", 'needs cpu=6, and queue "over-capability" allows 4')
def over_capability(stage):
    stage.queue(capability={"cpu": "4"})
    return stage.job(workers(3, {"cpu": "2"}), queue=stage.name)


@scene(
    "queue-full",
    "is full: 3 of its cpu=4 is in use, and this needs 2",
    "Job queue-full/hog (cpu=3)",
    "[job-plugin-arguments]",
)
def queue_full(stage):
    stage.queue(capability={"cpu": "4"})
    hog = stage.job(workers(1, {"cpu": "3"}, **ON_LARGE), name="hog", queue=stage.name)
    yield
    stage.volcano.start(hog)
    # Its plugin arguments draw a warning that is true, and has nothing to do with the wait.
    return stage.job(workers(1, {"cpu": "2"}), queue=stage.name, plugins={"ssh": ["--no-such-flag"]})


@scene("queue-full", "3 of its cpu=4 is in use, and this needs 2", "/hog (cpu=3)")
def queue_full_for_limits_only(stage):
    """The PodGroup states nothing, so it is admitted and its pods wait."""
    stage.queue(capability={"cpu": "4"})
    hog = stage.job(workers(1, limits={"cpu": "3"}, **ON_LARGE), name="hog", queue=stage.name)
    yield
    stage.volcano.start(hog)
    return stage.job(workers(1, limits={"cpu": "2"}), queue=stage.name)


@scene("cluster-full", f"no room for {TPU}=4", f"/hog ({TPU}=6)")
def cluster_full_for_limits_only(stage):
    stage.queue()
    hog = stage.job(workers(1, limits={TPU: "6"}), name="hog", queue=stage.name)
    yield
    stage.volcano.start(hog)
    return stage.job(workers(1, limits={TPU: "4"}), queue=stage.name)


@scene("queue-not-open", 'queue "queue-closed" is Closed', "vcctl queue operate")
def queue_closed(stage):
    queue = stage.queue()
    stage.volcano.command("CloseQueue", queue)
    yield
    wait_for(lambda: stage.volcano.queue_state(stage.name) == "Closed", "the queue to close")
    return stage.job(queue=stage.name)


@scene("queue-missing", 'queue "defualt" does not exist', 'did you mean "default"?')
def queue_missing(stage):
    return stage.job(queue="defualt")


@scene("queue-missing", 'queue "nowhere" does not exist')
def plain_pod_in_missing_queue(stage):
    return stage.create(objects.pod(metadata={"annotations": {QUEUE_NAME: "nowhere"}}))


@scene("fits-beside-guarantees", "guarantee")
def guaranteed_to_another_queue(stage):
    stage.queue(guarantee={"resource": {NPU: "6"}}, deserved={NPU: "6"})
    return stage.job(workers(1, {NPU: "4"}, {NPU: "4"}))


# Quotas


@scene("fits-quota", 'needs requests.cpu=4, and quota "team" allows 2')
def over_quota(stage):
    stage.quota({"requests.cpu": "2"})
    return stage.job(workers(2, {"cpu": "2"}))


def _fill_quota(stage):
    stage.quota({"requests.cpu": "4"})
    hog = stage.job(workers(1, {"cpu": "3"}, **ON_LARGE), name="hog")
    yield
    stage.volcano.start(hog)


@scene("quota-full", "3 of its requests.cpu=4 is used, and this needs 2 more", "/hog (cpu=3)", "plugin")
def quota_full_at_the_queue(stage):
    yield from _fill_quota(stage)
    return stage.job(workers(1, {"cpu": "2"}))


@scene("quota-full", "3 of its requests.cpu=4 is used, and this needs 2 more", "/hog (cpu=3)", "refused")
def quota_full_at_the_pods(stage):
    yield from _fill_quota(stage)
    return stage.job(workers(1, limits={"cpu": "2"}))


@scene("quota-refusal", "must specify limits.memory", "[fits-quota]")
def quota_demands_a_value(stage):
    stage.quota({"limits.memory": "1Gi"})
    return stage.job()


# What the API server refuses


@scene("priority-class-missing", "no PriorityClass with name urgent", "[priority-class]")
def priority_class(stage):
    return stage.job(workers(priorityClassName="urgent"))


@scene("runtime-class-missing", 'RuntimeClass "kata" not found', "[runtime-class]")
def runtime_class(stage):
    return stage.job(workers(runtimeClassName="kata"))


@scene("service-account-missing", 'serviceaccount "trainer" not found', "[service-account]")
def service_account(stage):
    return stage.job(workers(serviceAccountName="trainer"))


@scene("pod-security", 'violates PodSecurity "baseline:latest": host namespaces', "[pod-security]")
def pod_security(stage):
    labels = {"pod-security.kubernetes.io/enforce": "baseline"}
    stage.volcano.api.patch(builders.namespace(stage.name), {"metadata": {"labels": labels}}).checked()
    yield
    return stage.job(workers(hostPID=True))


@scene("limit-range", "maximum cpu usage per Container is 1", "[limit-range]")
def limit_range(stage):
    stage.create(builders.limit_range(max={"cpu": "1"}))
    yield
    return stage.job(workers(1, limits={"cpu": "2"}))


@scene("invalid-object", "must be unique", "[job-pod-conflict]")
def mount_collision(stage):
    stage.core("PersistentVolumeClaim", "data", spec=builders.CLAIM)
    return stage.job(mounting({"emptyDir": {}}), volumes=[{"mountPath": "/data", "volumeClaimName": "data"}])


@scene("webhook-refusal", '"none" is neither a whole number')
def another_webhook_refuses(stage):
    """Our server stands in for another's: the fixture hooks its pod path here under another name.

    So the controller and our server each report the refusal, and either Event may be the latest.
    """
    task = workers()
    task["template"]["metadata"] = {"annotations": {builders.MIN_AVAILABLE: "none"}}
    return stage.job(task)


@scene("webhook-unreachable", 'failed calling webhook "down.example.com"')
def another_webhook_is_down(stage):
    return stage.job()


# Nodes


@scene("gang-needs-scale-up", "needs cpu=900, and today's nodes have")
def larger_than_the_cluster(stage):
    return stage.job(workers(3, {"cpu": "300"}))


@scene("cluster-full", f"no room for {FPGA}=6", f"/hog ({FPGA}=6)")
def cluster_full(stage):
    stage.queue()
    task = workers(1, {FPGA: "6"}, {FPGA: "6"})
    hog = stage.job(task, name="hog", queue=stage.name)
    yield
    stage.volcano.start(hog)
    return stage.job(task)


@scene("no-node", "Insufficient cpu", "Held by Job node-busy/hog (cpu=2).")
def node_busy(stage):
    task = workers(1, {"cpu": "2"}, nodeSelector={"pool": "busy"})
    hog = stage.job(task, name="hog")
    yield
    stage.volcano.start(hog)
    return stage.job(task)


@scene("pod-fits-node", 'without the label "pool=a100"')
def selector_matches_nothing(stage):
    return stage.job(workers(1, {"cpu": "1"}, nodeSelector={"pool": "a100"}))


@scene("pod-fits-node", 'the taint "reserved:NoSchedule"')
def tainted_node(stage):
    return stage.job(workers(1, {"cpu": "1"}, nodeSelector={"pool": "tainted"}))


@scene("pod-fits-node", f"less than {GPU}=2")
def pod_larger_than_any_node(stage):
    return stage.job(workers(1, limits={GPU: "2"}))


@scene("gang-fits-nodes", "gang")
def gang_cannot_be_packed(stage):
    return stage.job(workers(2, {"cpu": "1500m"}, nodeSelector={"pool": "gpu-0"}))


@scene("no-node", "anti-affinity", "again without `podAntiAffinity`")
def anti_affinity(stage):
    term = {"topologyKey": "pool", "labelSelector": {"matchLabels": {"volcano.sh/job-name": "train"}}}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return stage.job(workers(2, {"cpu": "1"}, affinity=affinity, **ON_LARGE))


@scene("job-scheduler-name", '"volcanno"', '`schedulerName: "volcano"`')
def misspelt_scheduler(stage):
    return stage.job(schedulerName="volcanno")


@scene("scheduler-absent", 'no scheduler named "yunikorn"')
def absent_scheduler(stage):
    return stage.create(objects.pod(schedulerName="yunikorn"))


@scene("scheduling-gate", '"example.com/approval"')
def gated(stage):
    return stage.job(workers(schedulingGates=[{"name": "example.com/approval"}]))


# Gangs


@scene("job-cannot-finish", "dependsOn holds back all but 1")
def gang_held_back(stage):
    launcher = workers(name="launcher") | {"dependsOn": {"name": ["worker"]}}
    return stage.job(workers(), launcher, minAvailable=2)


@scene("gang-incomplete", "only 1 of the 3 pods")
def too_few_pods(stage):
    group = stage.create(objects.pod_group(minMember=3, queue="default"))
    stage.create(objects.pod(metadata={"annotations": {GROUP_NAME: "gang"}}))
    return group


@scene("no-replicas", "no task has any replicas")
def no_replicas(stage):
    return stage.job(workers(0))


@scene("podgroup-missing", 'PodGroup "absent"')
def group_missing(stage):
    return stage.create(objects.pod(metadata={"annotations": {GROUP_NAME: "absent"}}))


@scene("suspended", "suspended", "vcctl job resume -N train -n suspended")
def suspended(stage):
    job = stage.job()
    yield
    stage.placed(job)
    target = {key: job[key] for key in ("apiVersion", "kind")} | {
        "name": "train",
        "uid": job["metadata"]["uid"],
    }
    command = {"apiVersion": "bus.volcano.sh/v1alpha1", "kind": "Command", "metadata": {"name": "suspend"}}
    stage.create(command | {"action": "AbortJob", "target": target})
    return job


# What a pod needs


@scene("claim-missing", 'the claim "dataset" does not exist', "[volume-claim]")
def claim_of_the_job(stage):
    return stage.job(volumes=[{"mountPath": "/data", "volumeClaimName": "dataset"}])


@scene("claim-missing", 'the claim "dataset" does not exist', "[volume-claim]")
def claim_of_the_template(stage):
    return stage.job(mounting({"persistentVolumeClaim": {"claimName": "dataset"}}))


@scene("claim-unbound", 'the claim "dataset" has no volume')
def claim_unbound(stage):
    stage.core("PersistentVolumeClaim", "dataset", spec=builders.CLAIM)
    return stage.job(mounting({"persistentVolumeClaim": {"claimName": "dataset"}}))


@scene("secret-missing", 'the Secret "token" does not exist', 'for the volume "data"')
def secret_missing(stage):
    return stage.job(mounting({"secret": {"secretName": "token"}}), plugins={"ssh": [], "svc": []})


@scene("configmap-missing", 'the ConfigMap "settings" does not exist')
def config_map_missing(stage):
    container = sized(envFrom=[{"configMapRef": {"name": "settings"}}])
    job = stage.job(workers(containers=[container], **ON_LARGE))
    yield
    stage.wait_in(stage.placed(job), "CreateContainerConfigError", "settings is not there")
    return job


@scene("image-pull", 'the image "busybox:1.36" can\'t be pulled', '"registry" in its imagePullSecrets')
def image(stage):
    job = stage.job(workers(imagePullSecrets=[{"name": "registry"}], **ON_LARGE))
    yield
    stage.wait_in(stage.placed(job), "ImagePullBackOff")
    return job


@scene("container-crashing", 'container "fetch" of pod train-worker-0 keeps failing', "kubectl logs")
def init_container_crashes(stage):
    job = stage.job(workers(initContainers=[sized("fetch")], **ON_LARGE))
    yield
    stage.wait_in(stage.placed(job), "CrashLoopBackOff", "", "initContainerStatuses", "fetch")
    return job


@scene("node-not-ready", 'node "lost", which is not Ready')
def node_lost(stage):
    job = stage.job(workers(nodeSelector={"pool": "lost"}))
    yield
    stage.placed(job)
    status = {"conditions": [{"type": "Ready", "status": "Unknown"}]}
    stage.volcano.api.patch(builders.node("lost"), {"status": status}, "status").checked()
    return job


# JobFlows


@scene("jobtemplate-missing", 'the JobTemplate "prepare" does not exist', "[jobflow-template-exists]")
def template_missing(stage):
    return stage.flow(["prepare"])


@scene("job-queue-open", 'in step "prepare", its Job is refused: queue "nowhere" does not exist')
def step_refused(stage):
    stage.template("prepare", queue="nowhere")
    return stage.flow(["prepare"])


@scene("priority-class-missing", 'in step "train", its pods can\'t be created', "1 of its 2 steps")
def second_step_stuck(stage):
    stage.template("prepare")
    stage.template("train", workers(priorityClassName="urgent"))
    flow = stage.flow(["prepare"], ["train", "prepare"])
    yield
    stage.volcano.finish(objects.job("pipeline-prepare", {"namespace": stage.name}))
    return flow
