"""The server's log: one JSON object a line, on standard error, written by a thread of its own."""

import logging
import os
import select
import threading
from datetime import UTC, datetime

import orjson

from admission.findings import printable

MAX_QUEUED_BYTES = 4 * 2**20
# How long the process waits at its exit for the last lines to be written.
_FLUSH_SECONDS = 1
_STANDARD_ERROR = 2


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": printable(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info).encode(errors="replace").decode()
        return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()


class QueuedLines(logging.Handler):
    """A log handler that never blocks. While writes are stuck, lines are queued, and past a limit dropped."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self.dropped = 0
        self._descriptor = descriptor
        self._lines: list[bytes] = []
        # The size of the queued lines, and of those that are being written.
        self._queued_bytes = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._write_forever, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = self.format(record).encode() + b"\n"
        except Exception:
            # The usual `handleError` would write to standard error, and could block.
            line = b""
        with self._changed:
            if not line or self._queued_bytes + len(line) > MAX_QUEUED_BYTES:
                self.dropped += 1
                return
            self._lines.append(line)
            self._queued_bytes += len(line)
            self._changed.notify_all()

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._queued_bytes, _FLUSH_SECONDS)

    def _write_forever(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lines)
                batch, self._lines = b"".join(self._lines), []
            unwritten = self._write(batch)
            with self._changed:
                self.dropped += unwritten.count(b"\n")
                self._queued_bytes -= len(batch)
                self._changed.notify_all()

    def _write(self, data: bytes) -> bytes:
        """Write the data and return any left over. It avoids `sys.stderr`, whose lock can block exit."""
        while data:
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except OSError:
                break
        return data


def dropped_lines() -> int:
    """The number of log lines that could not be written so far."""
    return sum(handler.dropped for handler in logging.root.handlers if isinstance(handler, QueuedLines))


def configure() -> None:
    """Send all logging, and Python's warnings, to standard error as JSON lines."""
    handler = QueuedLines(_STANDARD_ERROR)
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
