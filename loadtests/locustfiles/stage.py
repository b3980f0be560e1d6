"""Creates the namespace and Queue that a load test works in, and removes them when it ends."""

from __future__ import annotations

import logging
import secrets
import ssl
from argparse import ArgumentParser
from functools import cache
from typing import Any, NamedTuple

import orjson
import urllib3
from kubernetes import client, config
from locust import events
from locust.env import Environment
from locust.exception import StopTest
from locust.runners import WorkerRunner

from loadtests import objects, workloads
from loadtests.locustfiles.mix import GROUP
from loadtests.sandbox.api import Json

_created: list[str] = []


class Access(NamedTuple):
    """The address, headers and TLS context for calls to the API server."""

    url: str
    headers: dict[str, str]
    tls: ssl.SSLContext


@cache
def _access(kubeconfig: str) -> Access:
    found = client.Configuration()
    config.load_kube_config(kubeconfig or None, client_configuration=found, persist_config=False)
    tls = ssl.create_default_context(cafile=found.ssl_ca_cert)
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not found.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if found.cert_file:
        tls.load_cert_chain(found.cert_file, found.key_file)
    headers = {auth["key"]: auth["value"] for auth in found.auth_settings().values()}
    return Access(found.host, headers | {"Content-Type": "application/json"}, tls)


def options(environment: Environment) -> Any:
    return environment.parsed_options


def access(environment: Environment) -> Access:
    return _access(options(environment).kubeconfig)


def collection_path(obj: Json) -> str:
    version, namespace = obj["apiVersion"], obj["metadata"].get("namespace")
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    return f"{root}{f'/namespaces/{namespace}' if namespace else ''}/{obj['kind'].lower()}s"


def _call(
    environment: Environment, method: str, path: str, obj: Json | None = None
) -> urllib3.BaseHTTPResponse:
    url, headers, tls = access(environment)
    with urllib3.PoolManager(ssl_context=tls, cert_reqs=tls.verify_mode, timeout=30) as pool:
        return pool.request(method, url + path, body=orjson.dumps(obj) if obj else None, headers=headers)


def _add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--kubeconfig", default="", help="the cluster in which to make the namespace and Queue"
    )
    # The master hands its options to the workers, so all use the one name.
    parser.add_argument("--place", default=f"vc-admission-load-{secrets.token_hex(3)}", help="their name")


def _set_up(environment: Environment, **_: object) -> None:
    if _created or isinstance(environment.runner, WorkerRunner):
        return
    place = options(environment).place
    namespace: Json = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": place}}
    for obj in (
        namespace,
        workloads.team_queue(place),
        objects.pod_group(GROUP, {"namespace": place}, queue=place),
    ):
        # An object that exists already belongs to someone else, and must not be edited or cleaned up.
        if (answer := _call(environment, "POST", collection_path(obj), obj)).status != 201:
            environment.process_exit_code = 2
            _clean_up(environment)
            raise StopTest(
                f"could not create the {obj['kind']}: {answer.data[:300].decode(errors='replace')}"
            )
        _created.append(f"{collection_path(obj)}/{obj['metadata']['name']}")
    # Pods need the default service account, and the controller may not have created it yet.
    account = {
        "apiVersion": "v1",
        "kind": "ServiceAccount",
        "metadata": {"namespace": place, "name": "default"},
    }
    _call(environment, "POST", collection_path(account), account)


def _clean_up(environment: Environment, **_: object) -> None:
    while _created:
        if (answer := _call(environment, "DELETE", path := _created.pop())).status >= 300:
            logging.error("could not delete %s: HTTP %d", path, answer.status)


def register() -> None:
    """Add our options, set-up and clean-up to locust's event hooks."""
    hooks: Any = events
    hooks.init_command_line_parser.add_listener(_add_options)
    hooks.test_start.add_listener(_set_up)
    # Clean up on quitting: the master fires test_stop while its workers still have requests in flight.
    hooks.quitting.add_listener(_clean_up)
