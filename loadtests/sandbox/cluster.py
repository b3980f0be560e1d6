"""The control plane, set up as a Volcano cluster whose API server calls a webhook on loopback."""

from __future__ import annotations

import base64
import os
import secrets
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import orjson

from admission.judge.catalog import WEBHOOKS
from certs.issuing import new_leaf, service_names
from loadtests.sandbox.api import Json
from loadtests.sandbox.control_plane import ControlPlane
from loadtests.sandbox.crds import crds_in, read_manifests, stand_in_crds
from loadtests.sandbox.processes import LOOPBACK, SandboxError, free_port, wait_for
from loadtests.sandbox.webhook import Webhook

MANIFESTS = Path(__file__).parents[2] / "manifests"
NAMESPACE = "volcano-system"
# The name of our Service and of our service account.
NAME = "vc-admission"
PATHS = tuple(WEBHOOKS)
SERVE = (sys.executable, "-P", "-m", "admission", "serve")

_STOCK_TIERS = (
    ("priority", "gang", "conformance"),
    ("overcommit", "drf", "predicates", "proportion", "nodeorder"),
)
# A configuration of the scheduler with the plugins that Volcano's chart turns on.
STOCK_SCHEDULER = orjson.dumps(
    {
        "actions": "enqueue, allocate, backfill",
        "tiers": [{"plugins": [{"name": name} for name in tier]} for tier in _STOCK_TIERS],
    }
).decode()


class Sandbox(ControlPlane):
    """A control plane with Volcano's CRDs, our RBAC, the built-in Queues and the scheduler's ConfigMap.

    The CRDs are those in the folder `crds`, or else our stand-ins.
    """

    def __init__(
        self,
        version: str | None = None,
        apiserver_flags: Sequence[str] = (),
        *,
        crds: Path | None = None,
        queues: Sequence[str] = ("root", "default"),
    ) -> None:
        super().__init__(version, apiserver_flags)
        self._crds = crds_in(crds) if crds else stand_in_crds()
        self._queues = queues

    def _start(self) -> None:
        super()._start()
        for crd in self._crds:
            self.api.create(crd).checked()
        for crd in self._crds:
            wait_for(partial(self._serves, crd["spec"]), f"the CRD {crd['metadata']['name']}")
        self.create_namespace(NAMESPACE)
        for obj in read_manifests(MANIFESTS / "base" / "rbac.yaml"):
            self.api.create(obj).checked()
        self.configure_scheduler(STOCK_SCHEDULER)
        for name in self._queues:
            self.create_queue(name)
        self.webhook_kubeconfig = self.write_kubeconfig(NAME, self.token(NAMESPACE, NAME))
        serving = new_leaf(self.ca, [*service_names(NAME, NAMESPACE), LOOPBACK])
        self.cert_file = self.write("webhook/tls.crt", serving.certificate_pem)
        self.key_file = self.write("webhook/tls.key", serving.key_pem)

    def _serves(self, crd_spec: Json) -> bool:
        root = f"/apis/{crd_spec['group']}/{crd_spec['versions'][0]['name']}"
        plural = crd_spec["names"]["plural"]
        discovered = [found["name"] for found in self.api.request("GET", root).body.get("resources", [])]
        if plural not in discovered or not self.api.request("GET", f"{root}/{plural}").ok:
            return False
        # The server tells Volcano's release from the schemas, which are published a moment later.
        published = self.api.request("GET", f"/openapi/v3{root}")
        return published.ok and any(path.endswith(f"/{plural}") for path in published.body["paths"])

    def configure_scheduler(self, text: str) -> Json:
        """Store the scheduler's ConfigMap, in place of the one that is there."""
        metadata = {"name": "volcano-scheduler-configmap", "namespace": NAMESPACE}
        obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        return self.api.apply(obj | {"data": {"volcano-scheduler.conf": text}}).checked()

    def create_namespace(self, name: str, **metadata: object) -> Json:
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}}
        return self.api.create(namespace).checked()

    def create_queue(self, name: str, state: str = "Open", **spec: object) -> Json:
        """Create a Queue and set its state, which Volcano's controller would do."""
        queue = {
            "apiVersion": "scheduling.volcano.sh/v1beta1",
            "kind": "Queue",
            "metadata": {"name": name},
            "spec": {"weight": 1, **spec},
        }
        self.api.create(queue).checked()
        # 1.8's CRD demands `allocated` in any status.
        return self.api.patch(queue, {"status": {"state": state, "allocated": {}}}, "status").checked()

    def start_webhook(
        self, *flags: str, program: Sequence[str | Path] = SERVE, port: int = 0, wait: bool = True
    ) -> Webhook:
        """Start `vc-admission serve`, or a program with the same flags. Later flags override these."""
        port = port or free_port()
        child = self.spawn(
            f"webhook-{port}-{secrets.token_hex(2)}",
            *program,
            f"--kubeconfig={self.webhook_kubeconfig}",
            f"--listen-address={LOOPBACK}",
            f"--port={port}",
            f"--tls-cert-file={self.cert_file}",
            f"--tls-private-key-file={self.key_file}",
            f"--webhook-namespace={NAMESPACE}",
            f"--enabled-admission={','.join(PATHS)}",
            *flags,
        )
        webhook = self._cleanup.enter_context(Webhook(child, port, self.ca_file))
        if wait:
            child.wait_until(webhook.is_ready)
        return webhook

    def route(self, service: str = NAME) -> None:
        """Point a Service in `NAMESPACE` at 127.0.0.1, the only loopback address that macOS has too."""
        metadata = {"name": service, "namespace": NAMESPACE}
        spec = {"type": "ExternalName", "externalName": LOOPBACK}
        self.api.apply({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}).checked()

    @contextmanager
    def hooked(
        self, port: int, paths: Collection[str] | None = None, *, components: Sequence[str] = ()
    ) -> Iterator[None]:
        """Have the API server call a local port, by the shipped webhook configurations.

        With `paths`, only the webhooks for those paths are applied. `components` are folders in
        manifests/components, whose changes to the hooks apply too.
        """
        with self.hooked_by(self.webhook_configurations(components, paths), port):
            yield

    @contextmanager
    def hooked_by(self, configurations: Sequence[Json], port: int) -> Iterator[None]:
        """Have the API server call a local port, by these webhook configurations."""
        self.route()
        for configuration in configurations:
            for hook in configuration["webhooks"]:
                hook["clientConfig"]["service"]["port"] = port
                hook["clientConfig"]["caBundle"] = base64.b64encode(self.ca.certificate_pem).decode()
            self.api.apply(configuration).checked()
        self.await_configurations()
        try:
            yield
        finally:
            if self.apiserver.running():
                for configuration in configurations:
                    self.api.delete(configuration)
                self.await_configurations()

    def webhook_configurations(
        self, components: Sequence[str] = (), paths: Collection[str] | None = None
    ) -> list[Json]:
        """The shipped webhook configurations with these components, and with only the hooks for `paths`."""
        found = (
            self._rendered(components) if components else read_manifests(MANIFESTS / "base" / "webhooks.yaml")
        )
        configurations = [obj for obj in found if "webhooks" in obj]
        for configuration in configurations:
            hooks = configuration["webhooks"]
            hooks[:] = [h for h in hooks if paths is None or h["clientConfig"]["service"]["path"] in paths]
        return configurations

    def _rendered(self, components: Sequence[str]) -> list[Json]:
        """The kustomize base with these components."""
        # kustomize takes only relative paths.
        overlay = (self.folder / "overlay").resolve()
        root = Path(os.path.relpath(MANIFESTS, overlay))
        kustomization = {
            "resources": [str(root / "base")],
            "components": [str(root / "components" / name) for name in components],
        }
        self.write("overlay/kustomization.yaml", orjson.dumps(kustomization))
        rendered = self.kubectl("kustomize", overlay, "--output", overlay / "rendered.yaml")
        if rendered.returncode:
            raise SandboxError(f"kustomize failed: {rendered.stderr}")
        return read_manifests(overlay / "rendered.yaml")

    @contextmanager
    def serving(self, *flags: str) -> Iterator[Webhook]:
        """Run our server, and have the API server call it."""
        with self.start_webhook(*flags) as webhook, self.hooked(webhook.port):
            yield webhook

    def await_configurations(self) -> None:
        """Wait until the API server acts on every change to a webhook configuration made so far.

        The API server applies changes in order. So this adds one more configuration, which makes a probe
        request fail, and waits until it does.
        """
        for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
            name = f"probe-{secrets.token_hex(4)}"
            canary = _canary(kind, name)
            self.api.create(canary).checked()
            wait_for(partial(self._fails_probe, name), f"a {kind} to take effect")
            self.api.delete(canary).checked()

    def _fails_probe(self, name: str) -> bool:
        probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {name: ""}}}
        return name in self.api.create(probe, dry_run=True).message


def _canary(kind: str, name: str) -> Json:
    """A configuration that sends ConfigMaps labelled `name` to a Service that does not exist."""
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
    hook = {
        "name": f"{name}.sandbox.invalid",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": NAMESPACE, "name": name}},
        "objectSelector": {"matchLabels": {name: ""}},
        "rules": [rule],
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": name},
        "webhooks": [hook],
    }
