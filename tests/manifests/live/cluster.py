"""A sandbox in which Deployments roll out, Jobs run and Services lead somewhere, so that Helm can wait."""

import tempfile
import threading
from pathlib import Path

import pytest

from loadtests.sandbox.cluster import MANIFESTS, Sandbox
from loadtests.sandbox.crds import crds_in, read_manifests
from tests.builders import config_map
from tests.manifests.live import cert_manager
from tests.manifests.live.pods import Pod
from tests.manifests.live.services import Services
from tests.manifests.other_kinds import OTHERS_KINDS, open_crd


class LiveCluster(Sandbox):
    """Has Kubernetes' own controllers, and stand-ins for the kubelet, kube-proxy and cert-manager.

    Nothing of vc-admission is installed. Without `has_volcano`, nor are Volcano's CRDs and Queues.
    """

    def __init__(self, *, has_volcano=True):
        super().__init__(queues=("root", "default") if has_volcano else ())
        if not has_volcano:
            self._crds = []
        real = crds_in(cert_manager.REAL / "crds") if cert_manager.REAL else []
        groups = {crd["spec"]["group"] for crd in real}
        self._crds += real + [
            open_crd(kind, of, "v1") for kind, of in OTHERS_KINDS.items() if of not in groups
        ]
        # An image's tag -> the folder with the source that its pods run, if that is not this clone's.
        self.sources = {}
        # Every pod that there has been, by its UID.
        self.pods = {}
        self._over = threading.Event()

    def _start(self):
        if not (self.binaries / "kube-controller-manager").is_file():
            pytest.skip(f"{self.binaries} has no kube-controller-manager")
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        self._services = self._cleanup.enter_context(Services(folder))
        self._apiserver_flags = [self._services.apiserver_flag]
        super()._start()
        for obj in read_manifests(MANIFESTS / "base" / "rbac.yaml"):
            self.api.delete(obj).checked()
        if not self._queues:
            self.api.delete(config_map("")).checked()
        self.spawn(
            "kube-controller-manager",
            self.binaries / "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            "--controllers=deployment,replicaset,job,garbagecollector,resourcequota,namespace",
            "--leader-elect=false",
            "--secure-port=0",
        )
        if cert_manager.REAL:
            cert_manager.start_real(self)
        self._cleanup.callback(self._kill_pods)
        thread = threading.Thread(target=self._keep_in_sync)
        thread.start()
        self._cleanup.callback(thread.join)
        self._cleanup.callback(self._over.set)

    def servers(self, name):
        """The ready pods with this `app.kubernetes.io/name`."""
        ready = [pod for pod in list(self.pods.values()) if pod.is_ready]
        return [pod for pod in ready if pod.obj["metadata"]["labels"].get("app.kubernetes.io/name") == name]

    def _keep_in_sync(self):
        while not self._over.wait(0.3):
            self._sync_pods()
            self._sync_services()
            if not cert_manager.REAL:
                cert_manager.sync(self)

    def _sync_pods(self):
        listed = self.api.request("GET", "/api/v1/pods").checked()["items"]
        wanted = {obj["metadata"]["uid"]: obj for obj in listed if "deletionTimestamp" not in obj["metadata"]}
        for uid in wanted.keys() - self.pods.keys():
            self.pods[uid] = Pod(self, wanted[uid])
        for uid, pod in self.pods.items():
            if uid in wanted:
                pod.sync()
            else:
                pod.terminate()

    def _sync_services(self):
        backends = {}
        for service in self.api.request("GET", "/api/v1/services").checked()["items"]:
            spec, namespace = service["spec"], service["metadata"]["namespace"]
            selector = spec.get("selector", {}).items()
            pods = [pod for pod in self.pods.values() if pod.namespace == namespace]
            selected = [pod for pod in pods if selector and selector <= pod.obj["metadata"]["labels"].items()]
            for port in spec["ports"]:
                address = f"{spec['clusterIP']}:{port['port']}"
                backends[address] = [pod for pod in selected if pod.serves(port["targetPort"])]
        self._services.backends = backends

    def _kill_pods(self):
        for pod in self.pods.values():
            if pod.process is not None:
                pod.process.stop()
