"""What replies tell a stranger, for every rule's examples, and for a cluster with marked names."""

import re

import orjson
import pytest

from admission.cluster.disclosure import is_reserved
from admission.judge.catalog import WEBHOOKS
from admission.settings import NamesShown
from tests.marked import MARK, OWN_MARK, marked_cluster, probes
from tests.reviewing import Judge
from tests.rules.collected import collected

EXAMPLES = [each for each in collected("EXAMPLES") if each.path in WEBHOOKS]
PUBLIC_KINDS = ("PriorityClass", "RuntimeClass", "ConfigMap")


def said(judged):
    return "\n".join(judged.refusals + judged.warnings)


def secrets_of(obj):
    """A stored object's name, and the values of its labels and taints."""
    metadata = obj["metadata"]
    taints = (
        taint[part]
        for taint in obj.get("spec", {}).get("taints") or ()
        for part in ("key", "value")
        if part in taint
    )
    return {metadata["name"], *(metadata.get("labels") or {}).values(), *taints}


def test_no_example_shows_a_stranger_a_name_that_it_did_not_write():
    for example in EXAMPLES:
        request = (example.path, example.obj, example.old, example.user)
        judge = Judge(example.objects, **example.settings, names_shown=NamesShown.NONE)
        judged, trusted = judge(*request), Judge(example.objects, **example.settings)(*request)
        assert (len(judged.refusals), len(judged.warnings)) == (len(trusted.refusals), len(trusted.warnings))
        written = orjson.dumps(request).decode()
        namespace = (example.obj or example.old)["metadata"].get("namespace", "default")
        hidden = {
            secret
            for obj in example.objects
            if obj["kind"] not in PUBLIC_KINDS
            and (
                obj["kind"] != "Queue"
                or is_reserved(obj["metadata"]["name"], namespace, judge.stores.cluster)
            )
            for secret in secrets_of(obj)
            if secret not in written and secret != "default"
        }
        assert not hidden & set(re.findall(r'(?<=["=:])[^"=: ]+(?=["=:])', said(judged))), said(judged)


@pytest.mark.parametrize("probe", probes(), ids=lambda probe: probe.about)
def test_a_marked_name_shows_only_where_it_is_meant_to(probe):
    def reply(shown):
        return said(Judge(marked_cluster(), names_shown=shown)(probe.path, probe.obj, probe.old))

    assert MARK in reply(NamesShown.ALL)
    assert MARK not in reply(NamesShown.OWN_NAMESPACE).replace(OWN_MARK, "")
    assert (OWN_MARK in reply(NamesShown.OWN_NAMESPACE)) == (OWN_MARK in reply(NamesShown.ALL))
    to_stranger = reply(NamesShown.NONE)
    assert MARK not in to_stranger
    assert re.search("`(kubectl|vc-admission) ", to_stranger)
