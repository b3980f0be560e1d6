"""Reviews in this process, against a cluster made of the given objects. No server or API is involved."""

import copy
import re
from dataclasses import dataclass, replace

import orjson

from admission import kinds
from admission.cluster.stores import Stores
from admission.engine import patch
from admission.engine.evaluator import Evaluator
from admission.engine.verdict import Verdict
from admission.judge.catalog import WEBHOOKS
from admission.settings import NamesShown, Settings
from admission.volcano import resource_groups
from loadtests import objects
from tests.builders import BUILT_IN

_QUEUE_IN_TEXT = re.compile(r'(?:queue|ancestor|descendant|children of|did you mean) "([-.a-z0-9]+)"')
# The rules that word their messages for a stranger themselves.
SCREEN_THEIR_OWN = {
    *("queue-access", "namespace-routing", "job-ignored-setting", "workload-ignored-annotation"),
    *("pod-fits-node", "gang-fits-nodes", "gang-needs-scale-up"),
}


@dataclass
class Judged:
    verdict: Verdict
    # The object after the patch.
    obj: dict | None

    @property
    def allowed(self):
        return not self.verdict.refusals

    @property
    def refusals(self):
        return [str(problem.finding) for problem in self.verdict.refusals]

    @property
    def warnings(self):
        return [str(problem.finding) for problem in self.verdict.warnings]


class Judge:
    def __init__(self, cluster=BUILT_IN, **settings):
        # Admitted work expires by this clock, which moves only when a test moves it.
        self.now = 0
        self.stores = Stores(Settings(**settings), clock=lambda: self.now)
        for obj in cluster:
            self.stores.add(obj)
        self.evaluator = Evaluator(WEBHOOKS.values(), self.stores.cluster)

    def __call__(self, path, obj, old=None, user="admin"):
        request = objects.review(obj, old)["request"]
        webhook = WEBHOOKS[path]
        # An API server takes the namespace from the URL, so it is text whatever the object holds.
        namespace = request["namespace"] if isinstance(request["namespace"], str) else "default"
        verdict = self.evaluator.judge(
            webhook, request["operation"], orjson.dumps(obj), orjson.dumps(old), namespace, user
        )
        for problem in (*verdict.refusals, *verdict.warnings):
            self._check_parts(problem)
        patched = copy.deepcopy(obj)
        patch.apply(patched, verdict.patch)
        return Judged(verdict, patched)

    def steer(self, conf):
        """Use the resource groups in this content of `--admission-conf`."""
        settings = self.stores.cluster.settings
        self.evaluator.use_settings(replace(settings, resource_groups=resource_groups.parse(conf)))

    def _check_parts(self, problem):
        """A stranger is spared a reserved Queue by the finding's subject, so that has to name each one."""
        finding, cluster = problem.finding, self.stores.cluster
        if cluster.settings.names_shown is NamesShown.ALL and problem.rule not in SCREEN_THEIR_OWN:
            for name in _QUEUE_IN_TEXT.findall(finding.message):
                if name != "root" and cluster.queues.get(name) is not None:
                    assert finding.is_about(kinds.QUEUE, name), problem
