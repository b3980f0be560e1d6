"""Run a kubeconfig's exec plugin.

The kubernetes package has a runner too, but it cannot stop a plugin that hangs, and only logs a failure.
"""

from __future__ import annotations

import asyncio
import math
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import orjson

from informers.errors import CredentialsError


@dataclass(frozen=True)
class Issued:
    """A token, a client certificate with its key, or both. `expires` is in seconds since the epoch."""

    token: str = field(repr=False)
    certificate_and_key: bytes = field(repr=False)
    expires: float


async def run_plugin(
    settings: Mapping[str, Any], cluster: Mapping[str, Any], folder: Path, timeout: float
) -> Issued:
    """`settings` is a user's `exec` section, and `folder` holds the kubeconfig that it came from."""
    command = settings["command"]
    spec = {"interactive": False} | ({"cluster": cluster} if settings.get("provideClusterInfo") else {})
    call = {"apiVersion": settings["apiVersion"], "kind": "ExecCredential", "spec": spec}
    environment = {
        **os.environ,
        **{variable["name"]: variable["value"] for variable in settings.get("env") or ()},
        "KUBERNETES_EXEC_INFO": orjson.dumps(call).decode(),
    }
    arguments = [str(folder / command) if os.sep in command else command, *(settings.get("args") or ())]
    name = f"the credential plugin {command}"
    try:
        process = await asyncio.create_subprocess_exec(
            *arguments, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
    except OSError as error:
        raise CredentialsError(f"cannot run {name}: {error.strerror}") from None
    try:
        output, complaints = await asyncio.wait_for(process.communicate(), timeout)
    except TimeoutError:
        await _kill(process)
        raise CredentialsError(f"{name} gave no answer in {timeout:g} s") from None
    except asyncio.CancelledError:
        await _kill(process)
        raise
    if process.returncode:
        last_line = complaints.decode(errors="replace").strip().rpartition("\n")[2]
        raise CredentialsError(f"{name} exited with status {process.returncode}: {last_line}".rstrip(": "))
    try:
        return _issued(orjson.loads(output)["status"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CredentialsError(f"{name} printed no ExecCredential with a token or a certificate") from None


async def _kill(process: asyncio.subprocess.Process) -> None:
    # The whole group, since a plugin is often a script whose children hold the pipes open.
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    # This waits for the pipes too, which a child that left the group could hold for ever.
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), 1)


def _issued(status: Mapping[str, Any]) -> Issued:
    token = (status.get("token") or "").strip()
    pair = ""
    if status.get("clientCertificateData") or not token:
        pair = f"{status['clientCertificateData']}\n{status['clientKeyData']}"
    expiry = status.get("expirationTimestamp")
    return Issued(token, pair.encode(), datetime.fromisoformat(expiry).timestamp() if expiry else math.inf)
