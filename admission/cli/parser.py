"""The command-line parser, which accepts Go's spellings of flags and reports an error on one line."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from admission.documents import numbers
from admission.errors import UsageError
from admission.findings import quoted
from admission.kube import names, selectors
from admission.kube.model import LabelSelector
from admission.volcano.gosyntax import duration

PROGRAM, PLUGIN = "vc-admission", "kubectl vc-admission"


class Parser(argparse.ArgumentParser):
    """An argument parser that raises UsageError, and accepts `--flag=false` and `_` in place of `-`."""

    def __init__(self, prog: str, description: str | None) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, usage="%(prog)s [FLAGS]")
        self.set_defaults(program=prog.rpartition(" ")[0])
        self._switches: set[str] = set()
        self._short_switches: dict[str, str] = {}

    def error(self, message: str) -> NoReturn:
        raise UsageError(message.removeprefix("argument "))

    def format_help(self) -> str:
        return as_typed(super().format_help(), self.get_default("program"))

    def add_switch(self, flag: str, help: str, default: bool | None = False, short: str = "") -> None:
        """Add a boolean flag, which is true when given bare and takes a value only after `=`."""
        self._switches.add(flag)
        if short:
            self._short_switches[short] = flag
            help += f" (or {short})"
        self.add_argument(flag, type=boolean, default=default, metavar="[=BOOL]", help=help)

    def add_namespace(self, help: str = "default: the context's, else default") -> None:
        self.add_argument("-n", "--namespace", type=namespace_name, metavar="NAME", help=help)

    def add_selector(self, help: str) -> None:
        self.add_argument(
            "-l", "--selector", type=label_selector, default=LabelSelector(), metavar="SELECTOR", help=help
        )

    def add_files(self, help: str) -> None:
        """Add `-f`, and kubectl's `-R`, which changes nothing: a folder is always searched at any depth."""
        meaning = f"{help}: a YAML or JSON file, a folder, or - for standard input (repeatable)"
        self.add_argument("-f", "--filename", action="append", default=[], metavar="PATH", help=meaning)
        self.add_argument("-R", "--recursive", action="store_true", help=argparse.SUPPRESS)

    def add_output(self, *formats: str) -> None:
        """Add `-o`, which chooses one of these formats or the default, text."""
        meaning = "the format of the output (default text)"
        self.add_argument("-o", "--output", choices=("text", *formats), default="text", help=meaning)

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        return self.parse_intermixed_args(self._words(arguments))

    def parse_known(self, arguments: Sequence[str]) -> argparse.Namespace:
        """The same, but whatever is not one of this parser's flags is passed over."""
        return self.parse_known_args(self._words(arguments))[0]

    def _words(self, arguments: Sequence[str]) -> list[str]:
        # Volcano's chart ends its arguments with a shell redirection that no shell ever sees.
        return [self._normalized(each) for word in arguments if word != "2>&1" for each in self._apart(word)]

    def flags(self) -> dict[str, argparse.Action]:
        """Each spelling of the flags that the help shows."""
        shown = {
            flag: each for flag, each in self._option_string_actions.items() if each.help != argparse.SUPPRESS
        }
        return shown | {short: shown[flag] for short, flag in self._short_switches.items()}

    def takes_value(self, word: str) -> bool:
        """Whether the word is a flag whose value is the next word."""
        action = self._option_string_actions.get(word)
        return action is not None and action.nargs != 0 and word not in self._switches

    def _apart(self, word: str) -> list[str]:
        """The flags in one argument, of which `-Aw` has two."""
        if len(word) <= 2 or (switch := self._short_switches.get(word[:2])) is None:
            return [word]
        if word[2] == "=":
            return [switch + word[2:]]
        return [word[:2], *self._apart(f"-{word[2:]}")] if len(word) < 64 else [word]

    def _normalized(self, word: str) -> str:
        """One argument in the spelling that argparse expects."""
        word = self._short_switches.get(word, word)
        if not word.startswith("--"):
            return word
        flag, equals, value = word.partition("=")
        flag = flag.replace("_", "-")
        return f"{flag}=true" if flag in self._switches and not equals else flag + equals + value


def as_typed(text: str, program: str) -> str:
    """The text, with each command that it suggests under the name that the user called this one by."""
    return text.replace(f"`{PROGRAM} ", f"`{program or PROGRAM} ")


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
