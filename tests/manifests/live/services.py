"""Does for the API server what kube-proxy would: leads a Service's address to one of its ready pods.

The API server opens each webhook connection with an HTTP CONNECT on a Unix socket. So the manifests keep
their real Services and ports, and no test needs to listen on port 443.
"""

import random
import select
import socket
import socketserver
import threading
from contextlib import suppress

import orjson

from loadtests.sandbox.processes import LOOPBACK


class Services(socketserver.ThreadingUnixStreamServer):
    """`backends` maps "address:port" of a Service to the pods that it selects."""

    daemon_threads = True

    def __init__(self, folder):
        super().__init__(str(folder / "services.sock"), _Tunnel)
        self.backends = {}
        tunnel = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": self.server_address}}}
        selector = {
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [{"name": "cluster", "connection": tunnel}],
        }
        (folder / "egress.json").write_bytes(orjson.dumps(selector))
        self.apiserver_flag = f"--egress-selector-config-file={folder / 'egress.json'}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        address = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip():
            pass
        with suppress(OSError):
            if not (ports := [pod.port for pod in self.server.backends.get(address, ()) if pod.is_ready]):
                self.wfile.write(b"HTTP/1.1 503 No ready pod\r\n\r\n")
                return
            with socket.create_connection((LOOPBACK, random.choice(ports))) as pod:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                _copy_until_closed(self.connection, pod)


def _copy_until_closed(one, other):
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            (other if source is one else one).sendall(data)
