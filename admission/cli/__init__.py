"""The programs `vc-admission` and `kubectl vc-admission`."""

import os
import sys
from collections.abc import Sequence

from admission.cli.commands import COMMANDS, load, split
from admission.cli.parser import PLUGIN, PROGRAM, UsageError, as_typed
from admission.findings import printable

_HELP = ("-h", "--help", "help")


def main(arguments: Sequence[str] | None = None, program: str = PROGRAM) -> int:
    """Run one command, and give its exit status. `program` is the name that was typed."""
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments, program)
        sys.stdout.flush()
    except UsageError as error:
        print(f"{program}: {printable(as_typed(str(error), program))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Or Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def kubectl_plugin(arguments: Sequence[str] | None = None) -> int:
    return main(arguments, PLUGIN)


def _run(words: Sequence[str], program: str) -> int:
    name, flags = split(words)
    if name in _HELP and flags and flags[0] in COMMANDS:
        name, flags = flags[0], ["--help"]
    elif name in _HELP or (not name and program == PLUGIN):
        lines = [f"  {each:<12}{purpose}" for each, purpose in COMMANDS.items()]
        default = " Without a command, the flags are serve's." if program == PROGRAM else ""
        print(
            f"usage: {program} COMMAND [FLAGS]",
            "",
            *lines,
            "",
            f"Each command takes --help.{default}",
            sep="\n",
        )
        return 0
    elif name == "--version" or (program == PROGRAM and name[:1] in ("", "-")):
        # Volcano's chart gives its image flags only.
        name, flags = "serve", [name] if name == "--version" else list(words)
    elif name.startswith("-"):
        # Whether this flag has a value is known only to its command, which has to be further on.
        later = [index for index in range(words.index(name), len(words)) if words[index] in COMMANDS]
        if later:
            name, flags = words[later[0]], [*words[: later[0]], *words[later[0] + 1 :]]
    command, parser = load(name, program)
    status: int = command.run(parser.parse(flags))
    return status
