"""cert-manager for a live cluster: the real one if it is at hand, and else a stand-in.

The stand-in fills each Certificate's Secret, and injects the CA where asked.
"""

import os
from base64 import b64encode
from pathlib import Path

from certs.issuing import new_ca, new_leaf
from loadtests.sandbox.processes import LOOPBACK, free_port
from tests.production.support import configurations

# The folder with the real `controller` and `cainjector`, and their CRDs in crds/.
REAL = Path(folder) if (folder := os.environ.get("CERT_MANAGER_BIN")) else None
# Those that issue from a CA of the cluster's own. The others would call out to the network.
_CONTROLLERS = (
    "issuers,certificates-trigger,certificates-key-manager,certificates-request-manager,certificates-issuing,"
    "certificates-readiness,certificaterequests-approver,certificaterequests-issuer-ca,"
    "certificaterequests-issuer-selfsigned"
)


def start_real(sandbox):
    always = (f"--kubeconfig={sandbox.kubeconfig}", "--leader-elect=false")
    # The injector takes its kubeconfig only from the environment.
    injector = ("env", f"KUBECONFIG={sandbox.kubeconfig}", REAL / "cainjector")
    sandbox.spawn("cainjector", *injector, *always, "--metrics-listen-address=0")
    sandbox.spawn(
        "cert-manager",
        REAL / "controller",
        *always,
        f"--controllers={_CONTROLLERS}",
        f"--metrics-listen-address={LOOPBACK}:{free_port()}",
        f"--internal-healthz-listen-address={LOOPBACK}:{free_port()}",
    )


def sync(sandbox):
    listed = sandbox.api.request("GET", "/apis/cert-manager.io/v1/certificates").checked()["items"]
    authorities = {
        f"{found['metadata']['namespace']}/{found['metadata']['name']}": _issue(sandbox, found)["ca.crt"]
        for found in listed
    }
    for configuration in configurations(sandbox, ""):
        source = configuration["metadata"].get("annotations", {}).get("cert-manager.io/inject-ca-from")
        if source in authorities:
            _inject(sandbox, configuration, authorities[source])


def secret_for(namespace, name, hosts):
    """A Secret with a certificate from a new CA, so that a test notices if it is ever issued again."""
    ca = new_ca(name)
    leaf = new_leaf(ca, hosts)
    files = {"ca.crt": ca.certificate_pem, "tls.crt": leaf.certificate_pem, "tls.key": leaf.key_pem}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"namespace": namespace, "name": name},
        "data": {key: b64encode(pem).decode() for key, pem in files.items()},
    }


def _issue(sandbox, certificate):
    namespace, spec = certificate["metadata"]["namespace"], certificate["spec"]
    found = sandbox.api.request("GET", f"/api/v1/namespaces/{namespace}/secrets/{spec['secretName']}")
    if not found.ok:
        found = sandbox.api.create(secret_for(namespace, spec["secretName"], spec.get("dnsNames", ["ca"])))
    return found.checked()["data"]


def _inject(sandbox, configuration, bundle):
    """By server-side apply, the way that makes the injector a co-owner of each hook."""
    hooks = configuration.get("webhooks", ())
    if any(hook["clientConfig"].get("caBundle") != bundle for hook in hooks):
        applied = {
            "apiVersion": configuration["apiVersion"],
            "kind": configuration["kind"],
            "metadata": {key: configuration["metadata"][key] for key in ("name", "resourceVersion")},
            "webhooks": [{"name": hook["name"], "clientConfig": {"caBundle": bundle}} for hook in hooks],
        }
        path = f"{sandbox.api.path(applied)}?fieldManager=cert-manager-cainjector&force=true"
        sandbox.api.request("PATCH", path, applied, "application/apply-patch+yaml")
