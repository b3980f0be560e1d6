"""Does for every pod what a kubelet would, with a local process for each container that matters here."""

import os
import signal
from base64 import b64decode
from contextlib import suppress
from datetime import UTC, datetime
from http.client import HTTPConnection

from loadtests.sandbox import peers
from loadtests.sandbox.cluster import MANIFESTS
from loadtests.sandbox.processes import LOOPBACK, Child, free_port
from tests.manifests.kubelet import SCRIPTS
from tests.production.support import fetch, probe, project
from tests.volcano_rules import ONLY_VOLCANOS_RULES

PROGRAM = f"{SCRIPTS}/vc-admission"


class Pod:
    """One pod, from its volumes to its status. `sync` moves it on by a step."""

    def __init__(self, sandbox, obj):
        self._sandbox, self.obj = sandbox, obj
        self.namespace = obj["metadata"]["namespace"]
        self._container = obj["spec"]["containers"][0]
        self._folder = sandbox.folder / "pods" / obj["metadata"]["uid"]
        self._folder.mkdir(parents=True)
        self._volumes = {}
        self._probe_port, self.port, self.process = free_port(), free_port(), None
        self.is_ready = self._is_over = False

    def sync(self):
        if self._is_over or not self._project_volumes():
            return
        if not any(name in self._container["image"] for name in ("vc-admission", "vc-webhook-manager")):
            # Volcano's scheduler and controller only have to look ready to Helm.
            self._is_over = True
            self._report("Running", ready=True)
        elif self.process is None:
            self.process = self._start()
        elif not self.process.running():
            self.is_ready, self._is_over = False, True
            self._report("Failed" if self.process.stop() else "Succeeded", ready=False)
        elif not self.is_ready and self.obj["spec"]["restartPolicy"] == "Always" and self._passes_probe():
            self.is_ready = True
            self._report("Running", ready=True)

    def terminate(self):
        """Send one SIGTERM. A second would cut the server's shutdown short."""
        was_over, self.is_ready, self._is_over = self._is_over, False, True
        if not was_over and self.process is not None and self.process.running():
            os.kill(self.process.pid, signal.SIGTERM)

    def serves(self, target_port):
        """Whether the process would be behind this targetPort, if it had the port that its flag gives."""
        named = {port["name"]: port["containerPort"] for port in self._container.get("ports", ())}
        return f"--port={named.get(target_port, target_port)}" in self._container.get("args", ())

    def _passes_probe(self):
        call = self._container.get("readinessProbe", {}).get("httpGet")
        if call is None:
            return True
        if call["scheme"] == "HTTPS":
            return probe(self._probe_port, call["path"]) == 200
        with suppress(OSError):
            return fetch(HTTPConnection(LOOPBACK, self._probe_port, timeout=30), call["path"])[0] == 200
        return False

    def _project_volumes(self):
        """Bring the volumes up to date. Without one's source a pod can't start, but keeps running."""
        for volume in self.obj["spec"].get("volumes", ()):
            if (files := self._files(volume)) is None:
                if volume["name"] not in self._volumes:
                    return False
            elif files != self._volumes.get(volume["name"]):
                self._volumes[volume["name"]] = files
                project(self._folder / volume["name"], files)
        return True

    def _files(self, volume):
        if "secret" in volume:
            path, decode = f"secrets/{volume['secret']['secretName']}", b64decode
        elif "configMap" in volume:
            path, decode = f"configmaps/{volume['configMap']['name']}", str.encode
        else:
            return {}
        found = self._sandbox.api.request("GET", f"/api/v1/namespaces/{self.namespace}/{path}")
        return {name: decode(text) for name, text in found.body["data"].items()} if found.ok else None

    def _start(self):
        sandbox, arguments = self._sandbox, self._container.get("args", [])
        for mount in self._container.get("volumeMounts", ()):
            inside, outside = f"={mount['mountPath']}/", f"={self._folder / mount['name']}/"
            arguments = [argument.replace(inside, outside) for argument in arguments]
        token = sandbox.token(self.namespace, self.obj["spec"]["serviceAccountName"])
        kubeconfig = sandbox.write_kubeconfig(self.obj["metadata"]["uid"], token)
        if "command" in self._container:
            # The init Job of Volcano's chart. Our image has a script of the same name.
            script, *flags = self._container["command"]
            command = [MANIFESTS / "image" / script, *flags]
        elif arguments[0] == "certs":
            command = [PROGRAM, *arguments]
        elif arguments[0] in ("scale-up", "dispatch"):
            command = [PROGRAM, *arguments, f"--metrics-address={LOOPBACK}:{self._probe_port}"]
        else:
            command = self._server_command([*arguments, f"--kubeconfig={kubeconfig}"])
        env = {"KUBECONFIG": str(kubeconfig), "PATH": SCRIPTS + os.pathsep + os.environ["PATH"]}
        if source := sandbox.sources.get(self._container["image"].rpartition(":")[2]):
            env["PYTHONPATH"] = str(source)
        return Child(command, self._folder / "log", env)

    def _server_command(self, arguments):
        """The last of a repeated flag counts, so each listener moves to a loopback port of its own."""
        image = self._container["image"]
        moved = [f"--listen-address={LOOPBACK}", f"--port={self.port}"]
        # Older releases of Volcano have no probes, and no flag for them.
        if any("healthz" in argument for argument in arguments):
            moved.append(f"--healthz-address={LOOPBACK}:{self._probe_port}")
        if any(argument.startswith("--metrics-address") for argument in arguments):
            moved.append(f"--metrics-address={LOOPBACK}:{free_port()}")
        if "vc-webhook-manager" not in image:
            return [PROGRAM, *arguments, *moved]
        if volcano := peers.program(image.rpartition(":v")[2]):
            return [volcano, *arguments, *moved]
        # Without Volcano's own webhook at hand, a second one of ours plays it.
        return [PROGRAM, *arguments, *moved, *ONLY_VOLCANOS_RULES]

    def _report(self, phase, *, ready):
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": now}
        status = {"status": {"phase": phase, "conditions": [condition]}}
        self._sandbox.api.patch(self.obj | {"apiVersion": "v1", "kind": "Pod"}, status, "status")
