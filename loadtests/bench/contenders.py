"""What stands in front of the API server's writes in a run: a webhook server with its hooks, or nothing."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from loadtests.bench.servers import DO_NOTHING, OURS, Server, running, volcano
from loadtests.burst import STRICT_POD_RULES
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import NAME, Sandbox


@dataclass(frozen=True)
class Contender:
    """A row of a table."""

    name: str
    # The server's name for `running`, or None for no webhook.
    server: str | None = None
    our_flags: tuple[str, ...] = ()
    # The folders in manifests/components that change the base's hooks.
    components: tuple[str, ...] = ()
    # If the server is Volcano's, the paths that are hooked as its chart hooks them.
    volcano_paths: tuple[str, ...] = ()

    @property
    def account(self) -> str:
        """The server's service account."""
        return peers.ACCOUNT if self.volcano_paths else NAME

    @contextmanager
    def installed(self, sandbox: Sandbox) -> Iterator[Server | None]:
        """Run the server, and have the API server call it."""
        if self.server is None:
            yield None
            return
        if self.volcano_paths:
            hooks = peers.chart_hooks(sandbox, self.volcano_paths)
        else:
            hooks = sandbox.webhook_configurations(self.components)
        with (
            running(sandbox, self.server, *self.our_flags) as server,
            sandbox.hooked_by(hooks, server.webhook.port),
        ):
            yield server


NO_WEBHOOK = Contender("no webhook")
# Our chart's default hooks are those of the base with this component.
AS_INSTALLED = Contender(f"{OURS}, as installed", OURS, ("--pod-hook-narrowed",), ("narrow",))
EVERY_POD = Contender(f"{OURS}, every pod", OURS, STRICT_POD_RULES, ("narrow/updates",))
ADMITS_ALL = Contender(f"{DO_NOTHING}, every pod", DO_NOTHING, components=EVERY_POD.components)


def volcano_as_installed(version: str) -> Contender:
    """Volcano's webhook on the paths that its chart hooks by default."""
    name = volcano(version)
    return Contender(f"{name}, as installed", name, volcano_paths=peers.CHART_PATHS_OF[version])


def alternating(contenders: Sequence[Contender], rounds: int) -> Iterator[Contender]:
    """The order of the runs: each round goes the other way. It shows progress on standard error."""
    for number in range(rounds):
        for contender in reversed(contenders) if number % 2 else contenders:
            print(f"round {number + 1} of {rounds}: {contender.name}", file=sys.stderr, flush=True)
            yield contender
