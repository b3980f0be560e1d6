"""A Job's shape: all of it but its metadata and its pods' labels, images, commands, arguments and variables.

Those parts differ from one run to the next, while sizes, placement and security settings repeat.
"""

from admission.engine.shapes import Shaping
from admission.kube.checks.env import env_findings
from admission.kube.checks.metadata import label_findings
from admission.kube.model.env import EnvVar
from admission.rules.capacity.pod_needs import groups_name_jobs
from admission.settings import Settings
from admission.volcano.job import Job

VARYING = (
    "spec.tasks.template.metadata.labels",
    *(
        f"spec.tasks.template.spec.{containers}.{field}"
        for containers in ("containers", "init_containers")
        for field in ("image", "command", "args", "env")
    ),
)


def is_plain(job: Job, settings: Settings) -> bool:
    """Whether the varying parts of a Job, which is all that `job` has, give no rule anything to say."""
    if settings.resource_groups and groups_name_jobs(settings):
        return False
    valid_env: tuple[EnvVar, ...] = ()
    for task in job.spec.tasks:
        labels, pod = task.template.metadata.labels, task.template.spec
        if labels and any(label_findings(labels, "")):
            return False
        for container in pod.init_containers + pod.containers:
            env = container.env
            if not container.image or (env and env != valid_env and any(env_findings(env))):
                return False
            valid_env = env
    return True


SHAPING = Shaping(Job, VARYING, is_plain)
