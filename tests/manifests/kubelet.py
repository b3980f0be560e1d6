"""Does for a Deployment or a Job what a kubelet would, with a local process for the container."""

import os
import secrets
import subprocess
import sysconfig
from base64 import b64decode

import yaml

from loadtests.sandbox.cluster import MANIFESTS, NAMESPACE
from loadtests.sandbox.processes import wait_for
from tests.manifests.rendering import container, hooks
from tests.production.support import Server, probe, project

SCRIPTS = sysconfig.get_path("scripts")
# The sandbox passes flags of its own first. These must not stand in for any that a manifest lacks.
_DROP_THE_SANDBOXS_FLAGS = ("/bin/sh", "-c", 'while [ "$1" != -- ]; do shift; done; shift; exec "$0" "$@"')


def apply(sandbox, manifests, port):
    """With kubectl, and with no change but that Services lead to a loopback port."""
    manifests = yaml.safe_load(yaml.safe_dump(manifests))
    for hook in hooks(manifests):
        hook["clientConfig"]["service"]["port"] = port
    for obj in manifests:
        if obj["kind"] == "Service":
            sandbox.route(obj["metadata"]["name"])
    text = yaml.safe_dump_all(obj for obj in manifests if obj["kind"] != "Service")
    result = sandbox.kubectl("apply", "-f", "-", stdin=text)
    assert result.returncode == 0, result.stderr


def pod_of(workload):
    metadata = {"name": workload["metadata"]["name"], "namespace": NAMESPACE}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": workload["spec"]["template"]["spec"],
    }


def restrict(sandbox):
    """Enforce the restricted Pod Security profile in Volcano's namespace."""
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    sandbox.api.patch(namespace, {"metadata": {"labels": labels}}).checked()
    spec = {"containers": [{"name": "lax", "image": "lax"}]}
    lax = pod_of({"metadata": {"name": "lax"}, "spec": {"template": {"spec": spec}}})
    wait_for(lambda: "PodSecurity" in sandbox.api.create(lax, dry_run=True).message, "the profile")


def run_job(sandbox, job):
    """Its output. The working directory has what the image's has."""
    path = SCRIPTS + os.pathsep + os.environ["PATH"]
    env = {**os.environ, "PATH": path, "KUBECONFIG": str(_kubeconfig(sandbox, job))}
    result = subprocess.run(
        container(job)["command"],
        cwd=MANIFESTS / "image",
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def start(sandbox, deployment, port):
    """The server, with the Deployment's arguments, volumes and service account. Its probes must pass."""
    spec = container(deployment)
    arguments = spec["args"]
    volumes = {volume["name"]: volume for volume in pod_of(deployment)["spec"]["volumes"]}
    for mount in spec["volumeMounts"]:
        folder = sandbox.folder / f"volume-{secrets.token_hex(4)}"
        project(folder, _files(sandbox, volumes[mount["name"]]))
        arguments = [argument.replace(f"={mount['mountPath']}/", f"={folder}/") for argument in arguments]
    server = Server(
        sandbox,
        "--",
        *arguments,
        f"--kubeconfig={_kubeconfig(sandbox, deployment)}",
        program=[*_DROP_THE_SANDBOXS_FLAGS, f"{SCRIPTS}/vc-admission"],
        port=port,
    )
    ports = {declared["name"]: declared["containerPort"] for declared in spec.get("ports", ())}
    for call in (spec[name]["httpGet"] for name in ("readinessProbe", "livenessProbe") if name in spec):
        assert call["scheme"] == "HTTPS"
        assert f"--healthz-address=:{ports[call['port']]}" in arguments
        assert probe(server.probe_port, call["path"]) == 200
    return server


def _kubeconfig(sandbox, workload):
    spec = pod_of(workload)["spec"]
    account = spec.get("serviceAccountName") or spec["serviceAccount"]
    return sandbox.write_kubeconfig(f"pod-{account}", sandbox.token(NAMESPACE, account))


def _files(sandbox, volume):
    root = f"/api/v1/namespaces/{NAMESPACE}"
    if "secret" in volume:
        secret = sandbox.api.request("GET", f"{root}/secrets/{volume['secret']['secretName']}").checked()
        return {name: b64decode(value) for name, value in secret["data"].items()}
    config = sandbox.api.request("GET", f"{root}/configmaps/{volume['configMap']['name']}").checked()
    return {name: value.encode() for name, value in config["data"].items()}
