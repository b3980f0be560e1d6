"""The programs `vc-admission` and `kubectl vc-admission`."""

import os
import sys
from collections.abc import Sequence

from admission.cli.commands import HELP, chosen, load, usage
from admission.cli.parser import PLUGIN, PROGRAM, as_typed
from admission.errors import UsageError
from admission.findings import printable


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
    name, flags = chosen(words, program)
    if name == HELP:
        print(usage(program))
        return 0
    command, parser = load(name, program)
    status: int = command.run(parser.parse(flags))
    return status
