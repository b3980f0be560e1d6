"""Reviews in this process, against a cluster made of the given objects. No server or API is involved."""

import copy
from dataclasses import dataclass

import orjson

from admission import patch
from admission.cluster.stores import Stores
from admission.evaluator import Evaluator, Verdict
from admission.settings import Settings
from admission.webhooks import WEBHOOKS
from loadtests import objects
from tests.builders import BUILT_IN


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
        self.stores = Stores(Settings(**settings))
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
        patched = copy.deepcopy(obj)
        patch.apply(patched, verdict.patch)
        return Judged(verdict, patched)
