import pytest

from admission.kube.resource_names import is_extended, is_hugepages, is_integer_resource


@pytest.mark.parametrize(
    ("name", "extended", "hugepages"),
    [
        ("cpu", False, False),
        ("hugepages-2Mi", False, True),
        ("nvidia.com/gpu", True, False),
        ("kubernetes.io/batteries", False, False),
        ("requests.nvidia.com/gpu", False, False),
        ("a/b/c", False, False),
    ],
)
def test_kinds(name, extended, hugepages):
    assert (is_extended(name), is_hugepages(name)) == (extended, hugepages)


@pytest.mark.parametrize(
    "name",
    [
        *("cpu", "memory", "requests.storage", "hugepages-2Mi", "kubernetes.io/batteries"),
        *("nvidia.com/gpu", "requests.nvidia.com/gpu", "count/jobs.batch"),
        *("pods", "services", "services.nodeports", "services.loadbalancers", "secrets", "configmaps"),
        *("persistentvolumeclaims", "replicationcontrollers", "resourcequotas"),
    ],
)
def test_a_quota_refuses_a_fraction_of_exactly_the_integer_resources(control_plane, name):
    quota = {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": "a"},
        "spec": {"hard": {name: "0.5"}},
    }
    assert control_plane.api.create(quota, dry_run=True).ok != is_integer_resource(name)
