"""A server as its operator sees it: through probes, metrics and logs."""

import http.client
import os
import secrets
import ssl
from base64 import b64encode
from contextlib import closing, contextmanager

import orjson
from prometheus_client.parser import text_string_to_metric_families

from loadtests import objects
from loadtests.sandbox.processes import LOOPBACK, free_port


def fetch(connection, path, body=None):
    """One request on a connection of its own. Gives the status and the body."""
    with closing(connection):
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        return response.status, response.read()


def probe(port, path):
    """The status that the kubelet, which checks no certificate, would get; 0 for none."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        return fetch(http.client.HTTPSConnection(LOOPBACK, port, context=context, timeout=30), path)[0]
    except (OSError, http.client.HTTPException):
        return 0


def total(exposition, name, **labels):
    lines = "\n".join(line for line in exposition.splitlines() if line.startswith(name))
    samples = (sample for family in text_string_to_metric_families(lines) for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


class Server:
    """Started with these flags, and with every listener on a loopback port of its own."""

    def __init__(self, sandbox, *flags, port=0, **how):
        self.port, self.probe_port, self.metrics_port = port or free_port(), free_port(), free_port()
        self.webhook = sandbox.start_webhook(
            *flags,
            f"--listen-address={LOOPBACK}",
            f"--port={self.port}",
            f"--healthz-address={LOOPBACK}:{self.probe_port}",
            f"--metrics-address={LOOPBACK}:{self.metrics_port}",
            port=self.port,
            wait=False,
            **how,
        )
        self.process = self.webhook.process
        self.process.wait_until(self.is_ready)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.webhook.__exit__()

    def is_ready(self):
        return probe(self.probe_port, "/readyz") == 200

    def verdict(self, job, **request):
        return self.webhook.review("/jobs/validate", objects.review(job, **request))

    def scrape(self):
        return fetch(http.client.HTTPConnection(LOOPBACK, self.metrics_port, timeout=30), "/metrics")[
            1
        ].decode()

    def metric(self, name, **labels):
        return total(self.scrape(), f"vc_admission_{name}", **labels)

    def log(self, text=""):
        """The lines whose message has the text. Every line must be JSON."""
        *lines, _ = self.process.output().split("\n")
        return [line for line in map(orjson.loads, lines) if text in line["message"]]


@contextmanager
def hooked_server(sandbox, *flags):
    with Server(sandbox, *flags) as server, sandbox.hooked(server.port):
        yield server


def project(folder, files):
    """Write a volume as the kubelet does: into a new folder, and then one link is swapped."""
    version = folder / f"..{secrets.token_hex(4)}"
    version.mkdir(parents=True)
    for name, content in files.items():
        (version / name).write_bytes(content)
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    (folder / "..data_tmp").symlink_to(version.name)
    os.replace(folder / "..data_tmp", folder / "..data")


def configurations(sandbox, prefix):
    root = "/apis/admissionregistration.k8s.io/v1"
    found = []
    for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
        listed = sandbox.api.request("GET", f"{root}/{kind.lower()}s").checked()
        items = ({**item, "kind": kind, "apiVersion": listed["apiVersion"]} for item in listed["items"])
        found += [item for item in items if item["metadata"]["name"].startswith(prefix)]
    return found


def patch_hooks(sandbox, prefix, **fields):
    """Merge these fields into every hook, and wait until the API server goes by them."""
    for configuration in configurations(sandbox, prefix):
        change = {"webhooks": [{"name": hook["name"], **fields} for hook in configuration["webhooks"]]}
        path = sandbox.api.path(configuration)
        sandbox.api.request("PATCH", path, change, "application/strategic-merge-patch+json").checked()
    sandbox.await_configurations()


def inject(sandbox, bundle):
    """What cert-manager's cainjector does. A new bundle also makes the API server dial afresh."""
    patch_hooks(sandbox, "vc-admission", clientConfig={"caBundle": b64encode(bundle).decode()})


def bundles(sandbox, prefix):
    hooks = (hook for found in configurations(sandbox, prefix) for hook in found["webhooks"])
    return [hook["clientConfig"].get("caBundle") for hook in hooks]
