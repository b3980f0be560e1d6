"""The words that can complete a command line: commands, flags, their values, and names in the cluster."""

import asyncio
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from admission import kinds
from admission.cli.api_flags import connect, namespace_of
from admission.cli.commands import COMMANDS, HELP, kubectl_flags, load, split
from admission.errors import UsageError
from admission.kube.objects import name_of

# A shell waits for the answer.
_MAX_SECONDS = 3
_KIND_WORDS = {
    "vcjob": kinds.JOB,
    "cronvcjob": kinds.CRON_JOB,
    "jobflow": kinds.JOB_FLOW,
    "podgroup": kinds.POD_GROUP,
    "queue": kinds.QUEUE,
    "pod": kinds.POD,
    "deployment": kinds.DEPLOYMENT,
    "statefulset": kinds.STATEFUL_SET,
}
# The destination of a flag -> the kind whose names it takes.
_NAMES_FOR = {"namespace": kinds.NAMESPACE, "queue": kinds.QUEUE}


def candidates(words: Sequence[str]) -> list[str]:
    """The completions of a command line's last word. For `--flag=text`, they are only the values."""
    *before, typed = words or [""]
    if typed.startswith("--") and "=" in typed:
        flag, _, typed = typed.partition("=")
        before.append(flag)
    return sorted(word for word in _offered(before, typed) if word.startswith(typed))


def _offered(before: list[str], typed: str) -> Iterable[str]:
    name, flags = split(before)
    parser = load(name)[1] if name in COMMANDS else kubectl_flags()
    if flags and parser.takes_value(flags[-1]) and (action := parser.flags().get(flags[-1])):
        if action.dest in _NAMES_FOR:
            return _names(_NAMES_FOR[action.dest], flags[:-1])
        return _rule_ids() if action.dest == "rule" else action.choices or ()
    if typed.startswith("-"):
        return parser.flags()
    if name in ("audit", "explain", "jobs"):
        word, slash, _ = typed.partition("/")
        is_apart = not slash and bool(flags) and flags[-1] in _KIND_WORDS
        if not (slash or is_apart):
            return [f"{each}/" for each in _KIND_WORDS]
        word = flags[-1] if is_apart else word
        kind = next((each for each in _KIND_WORDS.values() if each.is_spelled(word)), None)
        return [each if is_apart else f"{word}/{each}" for each in (_names(kind, flags) if kind else ())]
    if name == "queues":
        return _names(kinds.QUEUE, flags)
    if name == "completion":
        return "bash", "fish", "zsh"
    return _rule_ids() if name == "rules" else () if name not in ("", HELP) else COMMANDS


def _rule_ids() -> Iterable[str]:
    from admission.judge.catalog import RULES

    return RULES


def _names(kind: kinds.ApiKind, words: Sequence[str]) -> list[str]:
    """The names of a kind's objects, by the login and namespace that the words give. Empty on any failure."""
    from admission.judge.reader import Reader

    names: list[str] = []

    async def read(flags: Namespace) -> None:
        async with asyncio.timeout(_MAX_SECONDS), connect(flags, interactive=True) as client:
            resource = replace(kind.within(namespace_of(flags, client)), metadata_only=True)
            await Reader(client).visit(kind, resource, lambda obj: names.append(name_of(obj)))

    with suppress(UsageError, TimeoutError):
        asyncio.run(read(kubectl_flags().parse_known(words)))
    return names
