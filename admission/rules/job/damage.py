"""Finds stored Jobs that lack a default or a claim, and gives the repair command where there is one."""

import msgspec

from admission.cluster import CLAIMS, Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, key_path, listed, quoted
from admission.kube import names
from admission.rules.capacity.pod_needs import resource_group_of
from admission.rules.job.defaults import missing_plugins, task_minimum
from admission.rules.job.progress import highest_minimum
from admission.volcano.job import Job
from admission.volcano.names import MAX_RETRY

_DONT_DELETE = "don't delete the Job, which deletes its claims"


@rule("job-damaged", WARN, can_enforce=False)
def lost_defaults(request: Request[Job], cluster: Cluster) -> Findings:
    """A stored Job that lacks a minimum, its scheduler, a plugin or its claim.

    An update dropped them, or the Job was created while no hook was in place. Run the commands that the
    messages give. Don't delete the Job, because that deletes its claims. Only `audit` and `check` run this
    rule. A Job that was never updated is told of its minimums only if one of them would hold pods back, or
    if it needs another repair.
    """
    job, spec = request.obj, request.obj.spec
    awaited = {name for task in spec.tasks if task.depends_on for name in task.depends_on.name}
    minimum = min(sum(task_minimum(task) for task in spec.tasks), highest_minimum(spec))
    starts_too_early = (not spec.min_available and minimum > 1) or any(
        task.min_available is None and task.name in awaited for task in spec.tasks
    )
    # A repair is an update too, so a Job that needs one gets all of them at once.
    lacks_more = any(no_scheduler.find(request, cluster)) or any(no_plugin.find(request, cluster))
    if job.metadata.generation <= 1 and not (starts_too_early or lacks_more):
        return
    for index, task in enumerate(spec.tasks):
        if task.min_available is None:
            harm = (
                "tasks that depend on this one start without waiting"
                if task.name in awaited
                else "the Job can succeed although this task fails"
            )
            mend = _patch_command(request, f"tasks/{index}/minAvailable", task_minimum(task))
            yield Finding(f"spec.tasks[{index}].minAvailable", f"is missing, so {harm}", f"run {mend}")
    if not spec.min_available and minimum:
        harm = "the Job is no gang, and completes even if every pod fails"
        mend = _patch_command(request, "minAvailable", minimum)
        yield Finding("spec.minAvailable", f"is missing, so {harm}", f"run {mend}")
    if not spec.max_retry:
        mend = _patch_command(request, "maxRetry", MAX_RETRY)
        yield Finding("spec.maxRetry", "is missing, so the Job fails at its first restart", f"run {mend}")


@lost_defaults.also()
def no_scheduler(request: Request[Job], cluster: Cluster) -> Findings:
    """A Job with pods that name no scheduler: not in the Job, their template or a resource group."""
    spec = request.obj.spec

    def names_scheduler(position: int) -> bool:
        if spec.tasks[position].template.spec.scheduler_name:
            return True
        group = resource_group_of(request, position, cluster)
        return group is not None and bool(group.scheduler_name)

    if spec.scheduler_name or all(names_scheduler(i) for i, task in enumerate(spec.tasks) if task.replicas):
        return
    harm = "new pods go to Kubernetes' default scheduler, past the queue and not as a gang"
    mend = _patch_command(request, "schedulerName", cluster.settings.scheduler_names[0])
    # `audit` is not told of the server's resource groups.
    yield Finding(
        "spec.schedulerName", f"is missing, so {harm}", f"unless a resource group sets it, run {mend}"
    )


@lost_defaults.also()
def no_plugin(request: Request[Job], cluster: Cluster) -> Findings:
    """A Job that lacks a plugin which another of its plugins requires."""
    for name in missing_plugins(request.obj.spec.plugins, cluster):
        mend = _patch_command(request, f"plugins/{name}", [])
        yield Finding(
            key_path("spec.plugins", name),
            "is missing, so the pods can't reach each other",
            f"to add it from the Job's next start on, run {mend}",
        )


@lost_defaults.also(consults=[CLAIMS])
def lost_claims(request: Request[Job], cluster: Cluster) -> Findings:
    """Volumes that no longer name the claim that the controller first made for them."""
    volumes = request.obj.spec.volumes
    in_use = {volume.volume_claim_name for volume in volumes}
    spare = [c for c in request.obj.status.claims if c not in in_use and names.is_dns_subdomain(c)]
    generated = [(index, volume) for index, volume in enumerate(volumes) if volume.volume_claim is not None]

    def created(claim: str) -> str:
        found = cluster.claims.get(f"{request.namespace}/{claim}")
        return "" if found is None else found.created

    for index, volume in generated if spare else ():
        name = volume.volume_claim_name
        # Only a claim older than the current one can hold lost data. After a repair, the unused claim is the
        # newer one, or has been deleted.
        earlier = [c for c in spare if "" < created(c) <= created(name)] if created(name) else spare
        if not earlier:
            continue
        earlier = sorted(earlier, key=lambda claim: (not created(claim), created(claim)))
        problem = f"{quoted(name)} has replaced an earlier claim" if name else "is missing"
        if len(earlier) == 1 == len(generated):
            where, claim = f"the data is in {quoted(earlier[0])}", earlier[0]
        else:
            where, claim = f"the data is in one of {listed(earlier)}, so look which is this volume's", "CLAIM"
        mend = _patch_command(request, f"volumes/{index}/volumeClaimName", claim)
        yield Finding(
            f"spec.volumes[{index}].volumeClaimName",
            f"{problem}, and {where}",
            f"{_DONT_DELETE}; for pods made from now on, run {mend}",
        )


def _patch_command(request: Request[Job], pointer: str, value: object) -> str:
    """The kubectl command that sets one field of the Job's spec."""
    name, namespace = request.obj.metadata.name, request.namespace
    # A file given to `check` can hold any name, and this line is meant to be pasted into a shell.
    if not (names.is_dns_subdomain(name) and names.is_dns_label(namespace)):
        name, namespace = "NAME", "NAMESPACE"
    patch = msgspec.json.encode([{"op": "add", "path": f"/spec/{pointer}", "value": value}]).decode()
    return f"kubectl patch vcjob {name} -n {namespace} --type=json -p '{patch}'"
