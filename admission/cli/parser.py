"""The command-line parser, which accepts Go's spellings of flags and reports an error on one line."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from admission.documents import numbers
from admission.findings import quoted
from admission.kube import names, selectors
from admission.kube.model import LabelSelector
from admission.volcano.gosyntax import duration


class UsageError(Exception):
    """An error in how the command was called. The message is the one line that the user sees."""


class Parser(argparse.ArgumentParser):
    """An argument parser that raises UsageError, and accepts `--flag=false` and `_` in place of `-`."""

    def __init__(self, prog: str, description: str | None) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, usage="%(prog)s [FLAGS]")
        self._switches: set[str] = set()
        self._short_switches: dict[str, str] = {}

    def error(self, message: str) -> NoReturn:
        raise UsageError(message.removeprefix("argument "))

    def add_switch(self, flag: str, help: str, default: bool | None = False, short: str = "") -> None:
        """Add a boolean flag, which is true when given bare and takes a value only after `=`."""
        self._switches.add(flag)
        if short:
            self._short_switches[short] = flag
            help += f" (or {short})"
        self.add_argument(flag, type=boolean, default=default, metavar="[=BOOL]", help=help)

    def add_output(self, *formats: str) -> None:
        """Add `-o`, which chooses one of these formats or the default, text."""
        meaning = "the format of the output (default text)"
        self.add_argument("-o", "--output", choices=("text", *formats), default="text", help=meaning)

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        # Volcano's chart ends its arguments with a shell redirection that no shell ever sees.
        return self.parse_intermixed_args([self._normalized(word) for word in arguments if word != "2>&1"])

    def _normalized(self, word: str) -> str:
        """One argument in the spelling that argparse expects."""
        word = self._short_switches.get(word, word)
        if not word.startswith("--"):
            return word
        flag, equals, value = word.partition("=")
        flag = flag.replace("_", "-")
        return f"{flag}=true" if flag in self._switches and not equals else flag + equals + value


def boolean(text: str) -> bool:
    """The argparse type for a boolean in any of Go's spellings."""
    if (value := numbers.boolean(text)) is None:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is neither true nor false")
    return value


def seconds(text: str) -> float:
    """The argparse type for a Go duration such as `500ms`, converted to seconds."""
    if (nanoseconds := duration.parse(text)) is None or nanoseconds < 0:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a duration such as 500ms, 5s or 1m")
    return nanoseconds / duration.SECOND


def positive(text: str) -> int:
    """The argparse type for a whole number above 0."""
    if (value := numbers.decimal(text)) is None or value < 1:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a whole number above 0")
    return value


def object_name(text: str) -> str:
    """The type of a flag that names a Kubernetes object."""
    if not names.is_dns_subdomain(text):
        raise argparse.ArgumentTypeError(f"{quoted(text)} must be {names.DNS_SUBDOMAIN}")
    return text


def namespace_name(text: str) -> str:
    """The type of an argument that names a namespace."""
    if not names.is_dns_label(text):
        raise argparse.ArgumentTypeError(f"{quoted(text)} must be {names.DNS_LABEL}")
    return text


def label_selector(text: str) -> LabelSelector:
    """The type of a flag that selects by labels."""
    if (selector := selectors.parse(text)) is None:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a selector such as team=a,tier!=test")
    return selector
