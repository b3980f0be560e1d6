"""Checks of a container's ports."""

from collections.abc import Sequence

from admission.findings import Finding, Findings
from admission.kube import names
from admission.kube.checks.messages import bad_name, not_among, out_of_range, repeated
from admission.kube.model.containers import ContainerPort

# A host port: its IP address, protocol and number.
HostPortKey = tuple[str, str, int]

LAST_PORT = 65535
_PROTOCOLS = ("", "TCP", "UDP", "SCTP")


def port_findings(
    ports: Sequence[ContainerPort], host_ports: set[HostPortKey], host_network: bool
) -> Findings:
    """The problems of one container's ports.

    `host_ports` holds the host ports of the pod's earlier containers, and this container's are added to it.
    """
    taken = set()
    for i, port in enumerate(ports):
        if name := port.name:
            if not names.is_port_name(name):
                yield bad_name(f"ports[{i}].name", name, names.PORT_NAME)
            elif name in taken:
                yield repeated(f"ports[{i}].name", name, "port")
            taken.add(name)
        if not 1 <= port.container_port <= LAST_PORT:
            yield out_of_range(f"ports[{i}].containerPort", port.container_port, 1, LAST_PORT)
        if port.protocol not in _PROTOCOLS:
            yield not_among(f"ports[{i}].protocol", port.protocol, _PROTOCOLS)
        if number := port.host_port:
            host_port = (port.host_ip, port.protocol or "TCP", number)
            if not 1 <= number <= LAST_PORT:
                fixed = host_network and 1 <= port.container_port <= LAST_PORT
                allowed = (port.container_port, port.container_port) if fixed else (1, LAST_PORT)
                yield out_of_range(f"ports[{i}].hostPort", number, *allowed)
            elif host_port in host_ports:
                yield repeated(f"ports[{i}].hostPort", number, "port")
            elif host_network and number != port.container_port:
                yield Finding(
                    f"ports[{i}].hostPort",
                    f"{number} is not containerPort {port.container_port}",
                    "under hostNetwork, it must be",
                )
            host_ports.add(host_port)
