"""The `vc-admission` command. Each subcommand is a module with `add_arguments` and `run`."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from admission.cli.parser import Parser, UsageError
from admission.findings import printable, quoted

# Only the chosen one is imported, so that none pays for another's libraries.
COMMANDS = {
    "serve": "run the webhook server (the default)",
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
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] in ("-h", "--help", "help"):
        lines = [f"  {name:<10}{purpose}" for name, purpose in COMMANDS.items()]
        print("usage: vc-admission [COMMAND] [FLAGS]", "", *lines, "", "Each command takes --help.", sep="\n")
        return 0
    # Volcano's chart gives its image flags only.
    name, *flags = arguments if arguments and not arguments[0].startswith("-") else ("serve", *arguments)
    try:
        if name not in COMMANDS:
            raise UsageError(f"there is no command {quoted(name)}; use one of {', '.join(COMMANDS)}")
        command = import_module(f"admission.cli.{name.replace('-', '_')}")
        parser = Parser(f"vc-admission {name}", command.__doc__)
        command.add_arguments(parser)
        status: int = command.run(parser.parse(flags))
        sys.stdout.flush()
    except UsageError as error:
        print(f"vc-admission: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Or Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def kubectl_plugin(arguments: Sequence[str] | None = None) -> int:
    """`kubectl vc-admission`. As with kubectl, flags may come before the command, and none is the default."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and not words[0].startswith("-"):
        return main(words)
    for index, word in enumerate(words):
        if word in COMMANDS and words[index - 1] not in ("-n", "--namespace", "--context"):
            return main([word, *words[:index], *words[index + 1 :]])
    return main(["--help"])
