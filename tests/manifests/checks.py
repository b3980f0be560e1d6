"""What must hold alike for our own manifests and for the chart with the swap."""

from loadtests import objects
from loadtests.sandbox.cluster import NAMESPACE
from tests.manifests.rendering import only


def only_a_change_to_a_pod_groups_spec_or_status_is_reviewed(sandbox, server):
    def reviews_of(change):
        before = server.metric("reviews_total", path="/podgroups/validate")
        answer = sandbox.api.patch(group, change)
        # Newer CRDs have a pattern that no empty name matches.
        assert answer.ok or (answer.status == 422 and change == {"spec": {"queue": ""}}), answer.message
        return server.metric("reviews_total", path="/podgroups/validate") - before

    sandbox.create_queue("elsewhere")
    group = sandbox.api.create(objects.pod_group("mover", queue="default")).checked()
    assert reviews_of({"metadata": {"labels": {"a": "b"}}}) == 0
    assert reviews_of({"status": {"phase": "Running"}}) > 0
    reviewed = [{"minMember": 2}, {"queue": "elsewhere"}, {"queue": None}, None, {"minMember": 1}]
    assert all(reviews_of({"spec": spec}) > 0 for spec in reviewed)


def a_second_apply_keeps_the_defaults(sandbox):
    job = objects.job("reapplied", tasks=[{"replicas": 1, "minAvailable": 1, "template": objects.template()}])
    sandbox.api.create(job).checked()
    job["spec"]["tasks"][0]["maxRetry"] = 3
    assert sandbox.api.patch(job, {"spec": job["spec"]}).checked()["spec"]["tasks"][0]["name"] == "default0"


def the_flow_schema_covers_the_roles(manifests):
    (rule,) = only(manifests, "FlowSchema")["spec"]["rules"]
    (calls,) = rule["resourceRules"]
    assert calls["apiGroups"] == calls["resources"] == calls["verbs"] == calls["namespaces"] == ["*"]
    assert calls["clusterScope"]
    spec = only(manifests, "Deployment")["spec"]["template"]["spec"]
    account = {"namespace": NAMESPACE, "name": spec.get("serviceAccountName") or spec["serviceAccount"]}
    assert [subject["serviceAccount"] for subject in rule["subjects"]] == [account]
