"""The commands, and which one a command line names. Each is a module with `add_arguments` and `run`."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from admission.cli.api_flags import add_api_flags
from admission.cli.parser import PROGRAM, Parser
from admission.errors import UsageError
from admission.findings import closest, quoted

COMMANDS = {
    "serve": "run the webhook server",
    "check": "give manifests the server's verdicts, without submitting them",
    "audit": "run the rules over the objects in a cluster",
    "explain": "say why work waits or has stopped, and what can be done",
    "queues": "draw the tree of Queues, with their limits and use",
    "jobs": "list all work, with its place in line and why it waits",
    "dispatch": "release held Jobs as their turns come",
    "scale-up": "get waiting gangs their nodes from the cluster's autoscaler",
    "rules": "list every rule with its mode and purpose, or describe one",
    "certs": "create the server's certificate Secret, unless a valid one exists",
    "demo": "try it all on a throw-away control plane",
    "completion": "print the script that completes these commands in a shell",
}
HELP = "help"


def usage(program: str) -> str:
    """The help of the program as a whole."""
    lines = [f"  {name:<12}{purpose}" for name, purpose in COMMANDS.items()]
    default = " Without a command, the flags are serve's." if program == PROGRAM else ""
    return "\n".join(
        [f"usage: {program} COMMAND [FLAGS]", "", *lines, "", f"Each command takes --help.{default}"]
    )


def chosen(words: Sequence[str], program: str) -> tuple[str, list[str]]:
    """The command that the words name, or `HELP`, and its arguments."""
    name, flags = split(words)
    if name in ("-h", "--help", HELP):
        return (flags[0], ["--help"]) if flags and flags[0] in COMMANDS else (HELP, [])
    if name == "--version":
        return "serve", [name]
    if name and not name.startswith("-"):
        return name, flags
    if program == PROGRAM:
        # Volcano's chart gives its image flags only.
        return "serve", list(words)
    # Whether a flag has a value is known only to its command, which has to be further on.
    for index in range(words.index(name), len(words)) if name else ():
        if words[index] in COMMANDS:
            return words[index], [*words[:index], *words[index + 1 :]]
    return name or HELP, flags


def load(name: str, program: str = PROGRAM) -> tuple[ModuleType, Parser]:
    """A command's module and its parser. Only that one is imported, so none pays for another's libraries."""
    if name not in COMMANDS:
        similar = closest(name[:64], COMMANDS)
        way_out = f"did you mean {similar}?" if similar else f"use one of {', '.join(COMMANDS)}"
        raise UsageError(f"there is no command {quoted(name)}; {way_out}")
    command = import_module(f"admission.cli.{name.replace('-', '_')}")
    parser = Parser(f"{program} {name}", command.__doc__)
    command.add_arguments(parser)
    return command, parser


def kubectl_flags() -> Parser:
    """A parser with the flags that kubectl's users may write before the command."""
    parser = Parser("", None)
    add_api_flags(parser)
    parser.add_namespace()
    parser.add_selector("")
    parser.add_files("")
    parser.add_output("json", "yaml", "wide")
    parser.add_switch("--all-namespaces", "", short="-A")
    return parser


def split(words: Sequence[str]) -> tuple[str, list[str]]:
    """The first word after kubectl's flags and their values, and all the other words.

    That word is empty if there is none, and may be some other flag.
    """
    parser, index = kubectl_flags(), 0
    known = parser.flags().keys() - {"-h", "--help"}
    while index < len(words):
        word = words[index]
        if (word.partition("=")[0] if word.startswith("--") else word[:2]) not in known:
            return word, [*words[:index], *words[index + 1 :]]
        index += 1 + parser.takes_value(word)
    return "", list(words)
