"""Child processes that never outlive their parent, and waiting for them to come up."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")

LOOPBACK = "127.0.0.1"


class SandboxError(Exception):
    """The sandbox could not do what was asked. The message is for the user."""


def free_port() -> int:
    """A loopback port for a child to listen on."""
    with socket.create_server((LOOPBACK, 0)) as listener, socket.create_connection(listener.getsockname()):
        # Closing the accepted end first parks the port in TIME_WAIT. The kernel then gives it to nobody
        # else, while a listener with SO_REUSEADDR can still take it.
        listener.accept()[0].close()
        port: int = listener.getsockname()[1]
        return port


def wait_for(condition: Callable[[], T | None], what: str, timeout: float = 60, interval: float = 0.05) -> T:
    """Poll `condition` and return its first true value. After `timeout` seconds, raise SandboxError."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise SandboxError(f"waited {timeout:g} s for {what}")
        time.sleep(interval)
    return result


class Child:
    """A child process that logs to a file. It ends with its parent, even if the parent is killed."""

    def __init__(self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] = {}) -> None:
        self.log = log
        with log.open("ab") as output:
            # A session of its own keeps Ctrl-C from stopping the children in the wrong order.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, **env},
                start_new_session=True,
            )
        self.pid = self._process.pid
        # The guard kills the child when its standard input closes, which happens however this process ends.
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", 'read _; kill -KILL "$0"', str(self.pid)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def cpu_seconds(self) -> float:
        """Of all its threads, to the nanosecond."""
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def running(self) -> bool:
        return self._process.poll() is None

    def wait_until(self, condition: Callable[[], object], timeout: float = 90) -> None:
        """Wait until `condition` shows that the process is up, or stop it and raise with its last output."""
        try:
            wait_for(lambda: not self.running() or condition(), "it", timeout)
            if not self.running():
                raise SandboxError(f"it exited with status {self._process.returncode}")
        except SandboxError as error:
            self.stop()
            last_lines = "\n".join(self.output().splitlines()[-10:])
            raise SandboxError(f"{self.log.stem} did not start: {error}\n{last_lines}") from None

    def stop(self, how: signal.Signals = signal.SIGKILL, timeout: float = 60) -> int:
        """Send a signal, wait for the process to end, and return its exit status."""
        self._process.send_signal(how)
        try:
            return self._process.wait(timeout)
        finally:
            self._process.kill()
            with self._guard:
                self._guard.kill()
            self._process.wait()
