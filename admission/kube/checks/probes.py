"""Checks of probes and lifecycle hooks."""

import re

from admission.findings import Finding, Findings, inside
from admission.kube import names
from admission.kube.checks.messages import advisory, bad_name, missing, not_among, not_one, out_of_range
from admission.kube.checks.ports import LAST_PORT
from admission.kube.model import Container
from admission.kube.model.probes import Lifecycle, LifecycleHandler, Probe

_SCHEMES = ("", "HTTP", "HTTPS")
_DEFAULT_GRACE_SECONDS = 30

_header_name = re.compile(r"[-A-Za-z0-9]+").fullmatch


def probe_findings(container: Container) -> Findings:
    for field, probe in (
        ("livenessProbe", container.liveness_probe),
        ("readinessProbe", container.readiness_probe),
        ("startupProbe", container.startup_probe),
    ):
        if probe:
            for finding in _probe_findings(probe, restarts=field != "readinessProbe"):
                yield inside(field, finding)


def _probe_findings(probe: Probe, *, restarts: bool) -> Findings:
    """The problems of one probe. `restarts` is true for liveness and startup probes."""
    if (probe.exec, probe.http_get, probe.tcp_socket, probe.grpc).count(None) != 3:
        yield not_one("", {**_actions(probe), "grpc": probe.grpc})
    elif probe.grpc is None:
        yield from _action_findings(probe)
    elif finding := _bad_port("grpc.port", probe.grpc.port):
        yield finding
    for field, number in (
        ("initialDelaySeconds", probe.initial_delay_seconds),
        ("timeoutSeconds", probe.timeout_seconds),
        ("periodSeconds", probe.period_seconds),
        ("successThreshold", probe.success_threshold),
        ("failureThreshold", probe.failure_threshold),
    ):
        if number < 0 and not (restarts and field == "successThreshold"):
            # The API server replaces a 0 with the field's default, which is 0 only for the delay.
            yield out_of_range(field, number, 0 if field == "initialDelaySeconds" else 1)
    if restarts and probe.success_threshold < 0:
        yield out_of_range("successThreshold", probe.success_threshold, 1, 1)
    elif restarts and probe.success_threshold > 1:
        yield Finding("successThreshold", f"{probe.success_threshold} is only for readiness probes", "use 1")
    if (grace := probe.termination_grace_period_seconds) is not None:
        if not restarts:
            yield Finding(
                "terminationGracePeriodSeconds", f"{grace} means nothing for readiness", "remove it"
            )
        elif grace < 1:
            yield out_of_range("terminationGracePeriodSeconds", grace, 1)


def hook_findings(lifecycle: Lifecycle, grace_seconds: int | None) -> Findings:
    for field, hook in (
        ("lifecycle.postStart", lifecycle.post_start),
        ("lifecycle.preStop", lifecycle.pre_stop),
    ):
        if hook:
            for finding in _hook_findings(hook, grace_seconds):
                yield inside(field, finding)


def _hook_findings(hook: LifecycleHandler, grace_seconds: int | None) -> Findings:
    count = 3 - (hook.exec, hook.http_get, hook.tcp_socket).count(None)
    if count == 1:
        yield from _action_findings(hook)
        if hook.sleep:
            yield advisory(not_one("", {**_actions(hook), "sleep": hook.sleep}))
    elif count or hook.sleep is None:
        yield not_one("", {**_actions(hook), "sleep": hook.sleep})
    else:
        # In a pod, a negative grace period becomes 1.
        most = _DEFAULT_GRACE_SECONDS if grace_seconds is None else 1 if grace_seconds < 0 else grace_seconds
        if not 0 <= hook.sleep.seconds <= most:
            # Older Kubernetes refuses a sleep of 0, so that is never advised.
            way_out = f"use 1 to {most}" if most else "remove the hook"
            yield Finding("sleep.seconds", f"{hook.sleep.seconds} is outside the pod's grace period", way_out)


def _actions(handler: Probe | LifecycleHandler) -> dict[str, object]:
    return {"exec": handler.exec, "httpGet": handler.http_get, "tcpSocket": handler.tcp_socket}


def _action_findings(handler: Probe | LifecycleHandler) -> Findings:
    if handler.exec and not handler.exec.command:
        yield missing("exec.command", "the command to run")
    if handler.tcp_socket and (finding := _bad_port("tcpSocket.port", handler.tcp_socket.port)):
        yield finding
    if request := handler.http_get:
        if finding := _bad_port("httpGet.port", request.port):
            yield finding
        if request.scheme not in _SCHEMES:
            yield not_among("httpGet.scheme", request.scheme, _SCHEMES)
        for i, header in enumerate(request.http_headers):
            if not _header_name(header.name):
                yield bad_name(f"httpGet.httpHeaders[{i}].name", header.name, "letters, digits and '-'")


def _bad_port(path: str, port: int | str) -> Finding | None:
    if isinstance(port, int):
        return None if 1 <= port <= LAST_PORT else out_of_range(path, port, 1, LAST_PORT)
    return (
        None
        if names.is_port_name(port)
        else bad_name(path, port, f"an unquoted number, or {names.PORT_NAME}")
    )
