"""Checks of the names that the controller derives from a Job's, which Kubernetes would refuse later."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, Stage, quoted
from admission.kube import names
from admission.volcano.job import Job, JobSpec

# A plugin -> what it names after the Job, and the longest suffix that it adds.
_BY_PLUGIN = {"svc": ("a volume", "-svc"), "ssh": ("a volume", "-ssh"), "ray": ("a Service", "-head-svc")}
# A stand-in for the suffix of the volumes made for `spec.volumes`. No plugin adds a longer suffix.
_VOLUME_SUFFIX = "-" + "x" * 12


@rule("job-derived-names", ENFORCE, blocks=Stage.PODS)
def derived_names(request: Request[Job], cluster: Cluster) -> Findings:
    """A Service, volume or host name that Kubernetes will refuse.

    The controller names these after the Job and its tasks, and terminates the Job when it can't create them.
    Use a shorter name, without dots.
    """
    job, spec = request.obj.metadata.name, request.obj.spec
    if len(spec.queue) > 63:
        problem = f"{quoted(spec.queue)} becomes a label on each pod, and is over 63 characters"
        yield Finding("spec.queue", problem, "use another", fault="too long", excess=len(spec.queue) - 63)
    if not (spec.plugins or spec.volumes) or not names.is_qualified_name(job):
        return
    if "." in job or len(job + _VOLUME_SUFFIX) > 63:
        yield from _name_findings(job, spec)
    if "svc" not in spec.plugins:
        return
    if job[0].isdigit():
        # Only a warning, because newer Kubernetes allows a Service's name to start with a digit.
        problem = (
            "the svc plugin names a Service after the Job, which most clusters want to start with a letter"
        )
        yield Finding("metadata.name", problem, advisory=True)
    for index, task in enumerate(spec.tasks):
        host = f"{job}-{task.name}-{task.replicas - 1}"
        if len(host) > 63 and task.replicas > 0 and not task.template.spec.hostname:
            # The excess is the number of pods that can't be created, so adding replicas counts as worse even
            # if the last name gets no longer.
            spare_digits = 63 - len(f"{job}-{task.name}-")
            nameable = 10**spare_digits if spare_digits > 0 else 0
            unnamed = task.replicas - nameable
            # Names can't change once the Job exists.
            way_out = "shorten a name" if request.old is None else f"keep to {nameable} replicas"
            problem = f"the last pod's host name, {quoted(host)}, is over 63 characters"
            yield Finding(
                f"spec.tasks[{index}].name", problem, way_out, fault="host name too long", excess=unnamed
            )


def max_name_length(spec: JobSpec) -> int:
    """The longest name that a Job with this spec can have; 0 if a task's name leaves no room for any."""
    suffixes = [_BY_PLUGIN[name][1] for name in spec.plugins if name in _BY_PLUGIN]
    if spec.volumes:
        suffixes.append(_VOLUME_SUFFIX)
    for index, task in enumerate(spec.tasks):
        suffixes.append(f"-{task.name}-{index}")
        if "svc" in spec.plugins and task.replicas > 0 and not task.template.spec.hostname:
            suffixes.append(f"-{task.name}-{task.replicas - 1}")
    return max(0, 63 - max(map(len, suffixes), default=0))


def _name_findings(job: str, spec: JobSpec) -> Findings:
    uses = [(f"the {name} plugin", *_BY_PLUGIN[name]) for name in spec.plugins if name in _BY_PLUGIN]
    if spec.volumes:
        uses.append(("spec.volumes", "a volume", _VOLUME_SUFFIX))
    if not uses:
        return
    user, thing, suffix = max(uses, key=lambda use: len(use[2]))
    if "." in job:
        problem = f"{user} names {thing} after the Job, and that can't hold a '.'"
        yield Finding("metadata.name", problem, "use '-'", fault="has a dot")
    elif len(job + suffix) > 63:
        longest = max_name_length(spec) or 63 - len(suffix)
        problem = f"{user} names {thing} after the Job, so this can have at most {longest} characters"
        yield Finding(
            "metadata.name", f"{problem}, not {len(job)}", fault="too long", excess=len(job + suffix) - 63
        )
