"""The kinds of other projects that our manifests have objects of."""

from loadtests.sandbox.processes import wait_for

OTHERS_KINDS = {
    "Issuer": "cert-manager.io",
    "Certificate": "cert-manager.io",
    "ServiceMonitor": "monitoring.coreos.com",
    "PrometheusRule": "monitoring.coreos.com",
}


def open_crd(kind, group, *versions):
    """A CRD that takes any fields."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    served = [{"name": v, "served": True, "storage": v == versions[0], "schema": schema} for v in versions]
    # A group under k8s.io, such as Spark's, needs this.
    unapproved = {"api-approved.kubernetes.io": "unapproved"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{group}", "annotations": unapproved},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": served},
    }


def add_others_crds(sandbox):
    for kind, group in OTHERS_KINDS.items():
        sandbox.api.create(open_crd(kind, group, "v1")).checked()
    wait_for(lambda: sandbox.kubectl("get", ",".join(OTHERS_KINDS)).returncode == 0, "the CRDs")
