"""A program that was written against the first release. It must never need an edit."""

import json

from admission.modes import Mode
from admission.offline.judge import Judge
from admission.rules.catalog import RULES, modes_for
from admission.stores import Stores

from admission import patch, review
from admission.cli import main
from admission.evaluator import Evaluator, Verdict
from admission.findings import Finding
from admission.settings import Settings
from admission.webhooks import WEBHOOKS

settings = Settings(volcano_version=(1, 15), rule_overrides={"fits-queue": Mode.ENFORCE})
stores = Stores(settings)
stores.add(
    {
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "Queue",
        "metadata": {"name": "default"},
        "spec": {"capability": {"cpu": "4"}},
        "status": {"state": "Open"},
    }
)
evaluator = Evaluator(WEBHOOKS.values(), stores.cluster)
container = {"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "1"}}}
job = {
    "apiVersion": "batch.volcano.sh/v1alpha1",
    "kind": "Job",
    "metadata": {"name": "train", "namespace": "ml"},
    "spec": {
        "tasks": [
            {"replicas": 5, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
        ]
    },
}


def judge(path):
    webhook = WEBHOOKS[path]
    read = evaluator.read(webhook, "CREATE", json.dumps(job).encode(), namespace="ml")
    return read if isinstance(read, Verdict) else evaluator.decide(webhook, *read)


patch.apply(job, judge("/jobs/mutate").patch)
verdict = judge("/jobs/validate")
((rule, finding),) = verdict.refusals
assert isinstance(finding, Finding)
assert (job["spec"]["minAvailable"], rule, finding.path) == (5, "fits-queue", "spec.minAvailable")
assert json.loads(review.reply("1", verdict))["response"]["status"]["message"].endswith("[fits-queue]")
assert settings.modes["fits-queue"] is Mode.ENFORCE
assert modes_for((1, 8))["pod-queue-open"] is Mode.ENFORCE
assert RULES[rule].added
assert Judge(settings, complete=False).validate(job) == []
assert main(["rules", "--volcano-version=1.9"]) == 0
print("judged")
