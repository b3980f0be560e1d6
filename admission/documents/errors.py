"""The error that every configuration file is refused with."""

from pathlib import Path

from admission.findings import printable


class ConfigurationError(Exception):
    """The file can't be used. The message says where and why."""


def error_at(line: int, message: str) -> ConfigurationError:
    """The error for a fault on this line, or in the whole file if `line` is 0."""
    return ConfigurationError(printable(f"line {line}: {message}" if line else message))


def read_file(path: Path) -> bytes:
    """The file's content. Raises `ConfigurationError`."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigurationError(f"can't be read: {error.strerror or error}") from None
