import http.client
import socket
import ssl

import orjson
import pytest
from cryptography import x509

from certs.issuing import new_ca, new_leaf, service_names
from loadtests import objects
from loadtests.sandbox.cluster import NAME, NAMESPACE
from loadtests.sandbox.processes import LOOPBACK, wait_for
from tests.production import traffic
from tests.production.support import Server, fetch, hooked_server, inject, probe, project

pytestmark = pytest.mark.api_server

HOSTS = [*service_names(NAME, NAMESPACE), LOOPBACK]
REVIEW = orjson.dumps(objects.review(objects.job(queue="default")))


def mount(folder, leaf, key_of=None):
    project(folder, {"tls.crt": leaf.certificate_pem, "tls.key": (key_of or leaf).key_pem})
    return f"--tls-cert-file={folder}/tls.crt", f"--tls-private-key-file={folder}/tls.key"


def trusting(*authorities):
    return ssl.create_default_context(cadata=b"".join(ca.certificate_pem for ca in authorities).decode())


def served(port, context):
    with context.wrap_socket(socket.create_connection((LOOPBACK, port)), server_hostname=LOOPBACK) as tls:
        return x509.load_der_x509_certificate(tls.getpeercert(binary_form=True))


def admits(server, context):
    connection = http.client.HTTPSConnection(LOOPBACK, server.port, context=context, timeout=30)
    return orjson.loads(fetch(connection, "/jobs/validate", REVIEW)[1])["response"]["allowed"]


def handshakes(server, context):
    """The API server keeps its connections, so it alone would not notice a moment of bad handshakes."""

    def submit():
        assert admits(server, context)

    return traffic.Traffic(submit, threads=1)


def test_no_request_fails_while_the_leaf_is_replaced_or_broken(sandbox, tmp_path):
    first, second, third = (new_leaf(sandbox.ca, HOSTS) for _ in range(3))
    context = trusting(sandbox.ca)
    with (
        hooked_server(sandbox, *mount(tmp_path, first)) as server,
        traffic.jobs(sandbox) as jobs,
        handshakes(server, context),
    ):
        mount(tmp_path, second)
        wait_for(lambda: served(server.port, context) == second.certificate, "the new leaf", 10)
        inject(sandbox, sandbox.ca.certificate_pem * 2)
        jobs.flow()

        mount(tmp_path, third, key_of=first)
        wait_for(lambda: server.metric("certificate_reload_failures_total") == 1, "the complaint")
        (line,) = server.log("keeping the last good certificate")
        assert "is not the key of" in line["message"]
        assert served(server.port, context) == second.certificate
        inject(sandbox, sandbox.ca.certificate_pem * 3)
        jobs.flow()

        mount(tmp_path, third)
        wait_for(lambda: served(server.port, context) == third.certificate, "the mended pair", 10)
        expiry = third.certificate.not_valid_after_utc.timestamp()
        assert server.metric("certificate_expiry_timestamp_seconds") == expiry


def test_no_request_fails_while_the_ca_is_replaced_with_overlap(sandbox, tmp_path):
    old, new = sandbox.ca, new_ca("successor")
    leaf, context = new_leaf(new, HOSTS), trusting(old, new)
    with (
        hooked_server(sandbox, *mount(tmp_path, new_leaf(old, HOSTS))) as server,
        traffic.jobs(sandbox) as jobs,
        handshakes(server, context),
    ):
        inject(sandbox, old.certificate_pem + new.certificate_pem)
        jobs.flow()
        mount(tmp_path, leaf)
        wait_for(lambda: served(server.port, context) == leaf.certificate, "the new CA's leaf", 10)
        jobs.flow()
        inject(sandbox, new.certificate_pem)


def test_a_client_certificate_is_demanded_across_a_reload_but_not_of_probes(sandbox, tmp_path):
    clients = new_ca("clients")
    client = new_leaf(clients, ["kube-apiserver"])
    known, anonymous = trusting(sandbox.ca), trusting(sandbox.ca)
    known.load_cert_chain(sandbox.write("client.pem", client.certificate_pem + client.key_pem))
    client_ca = sandbox.write("clients.crt", clients.certificate_pem)
    first, second = (new_leaf(sandbox.ca, HOSTS) for _ in range(2))

    def check(leaf):
        mount(tmp_path, leaf)
        wait_for(lambda: served(server.port, known) == leaf.certificate, "the leaf", 10)
        wait_for(lambda: served(server.probe_port, anonymous) == leaf.certificate, "the probes' leaf", 10)
        assert admits(server, known)
        with pytest.raises((ssl.SSLError, ConnectionError)):
            admits(server, anonymous)
        assert [probe(server.probe_port, path) for path in ("/healthz", "/readyz")] == [200, 200]
        assert probe(server.probe_port, "/jobs/validate") == 404

    with Server(sandbox, *mount(tmp_path, first), f"--client-ca-file={client_ca}") as server:
        check(first)
        check(second)
