"""Examples of the rules that only `check` runs."""

import json

from admission.check.inputs import Manifest
from admission.check.manifests import CheckRun
from admission.check.outcome import Outcome
from admission.documents.reader import read_documents
from admission.judge.objects import Judge
from admission.rules.manifest import MANIFESTS
from admission.settings import Settings
from loadtests.objects import job, pod
from tests.rules.examples import examples_for


def manifest_findings(example, mode):
    """The refusals and the warnings of the example's rule. Its object may be given as text."""
    text = example.obj if isinstance(example.obj, str) else json.dumps(example.obj)
    (document,) = read_documents(text.encode())
    judge, outcome = Judge(Settings(rule_overrides={example.rule: mode}), complete=False), Outcome()
    CheckRun(judge, [Manifest("a.json", document.place, document.value)], "default", outcome).run()
    own = [entry for entry in outcome.entries if entry.rule == example.rule]
    return [[str(entry.finding) for entry in own if entry.refuses is refuses] for refuses in (True, False)]


_FAILING = {
    "unknown-field": (job(minAvailble=1), "spec.minAvailble: is not a known field"),
    "duplicate-key": (json.dumps(job()).replace("{", '{"kind": "Job", ', 1), "kind: is also written"),
    "field-schema": (job(minSuccess=0), "spec.minSuccess: 0 is too low"),
    "object-metadata": (job(metadata={"finalizers": ["a b"]}), "metadata.finalizers[0]"),
    "pod-spec": (pod(restartPolicy="Sometimes"), "spec.restartPolicy"),
}
EXAMPLES = [
    examples_for(rule, MANIFESTS.path)(*arguments)
    for rule, failing in _FAILING.items()
    for arguments in (failing, [pod()])
]
# Advice rows go through the server, which doesn't run these. tests/check/test_schema.py has their advice.
WITHOUT_OWN_ADVICE = list(_FAILING)
NEEDS_NO_ROW = ["keep one"]
