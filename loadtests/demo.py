"""The steps of `vc-admission demo`."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from loadtests import busy_cluster, objects
from loadtests.burst import GANG_SIZE, STRICT_POD_RULES, BurstResult, burst, percentile
from loadtests.sandbox.cluster import Sandbox

_console = Console(highlight=False, markup=False, soft_wrap=True)
_say = _console.print
_WIDTH_IN_A_PIPE = 136
_AS_INSTALLED, _EVERY_POD = "ours, as installed", "ours, every pod"
_TRAINING_JOB = objects.job(
    "train", tasks=[objects.task("master"), objects.task("worker", 3)], plugins={"pytorch": []}
)


def demo(*, pods: int, in_flight: int, crds: Path | None, keep: bool) -> bool:
    """Run the demo, and return whether every step went as it should."""
    with ExitStack() as stack:
        _say("Starting etcd, kube-apiserver and vc-admission (the first run downloads the first two)")
        sandbox = stack.enter_context(Sandbox(crds=crds, queues=("root", "default", "research")))
        webhook = sandbox.start_webhook(*STRICT_POD_RULES)
        with sandbox.hooked(webhook.port):
            jobs_went_well = _show_defaults(sandbox) & _show_second_apply(sandbox) & _show_refusal(sandbox)

        _say(f"\n4. {pods:,} pods in gangs of {GANG_SIZE}, {in_flight} requests in flight", style="bold")
        # Warm the API server up, or the first of the measured bursts would pay for that.
        burst(sandbox, pods, in_flight)
        results = {"no webhook": _burst_with_progress(sandbox, "no webhook", pods, in_flight)}
        with sandbox.hooked(webhook.port, components=["narrow"]):
            results[_AS_INSTALLED] = _burst_with_progress(sandbox, _AS_INSTALLED, pods, in_flight)
        stack.enter_context(sandbox.hooked(webhook.port))
        results[_EVERY_POD] = _burst_with_progress(sandbox, _EVERY_POD, pods, in_flight)
        _show_table(results)
        failures = [failure for result in results.values() for failure in result.failures]
        for failure in failures[:3]:
            _say(f"   {failure}", style="red")
        views_went_well = _show_views()
        if keep:
            _stay_up(sandbox)
    return (
        jobs_went_well
        and views_went_well
        and not failures
        and not any(each.reads for each in results.values())
    )


def _show_defaults(sandbox: Sandbox) -> bool:
    _say("\n1. A Job with only its tasks and the pytorch plugin is admitted, with defaults", style="bold")
    answer = sandbox.api.create(_TRAINING_JOB)
    if not answer.ok:
        _say(f"   {answer.message}", style="red")
        return False
    spec = answer.body["spec"]
    shown = [f"{field}={spec[field]}" for field in ("queue", "schedulerName", "minAvailable", "maxRetry")]
    _say("  ", *shown, f"plugins={','.join(spec['plugins'])}", style="green")
    return True


def _show_second_apply(sandbox: Sandbox) -> bool:
    _say("\n2. The same file is applied again, and the Job keeps them", style="bold")
    before = sandbox.api.get(_TRAINING_JOB).checked()["spec"]
    # This is the request of `kubectl apply`. It replaces the list of tasks whole.
    answer = sandbox.api.patch(_TRAINING_JOB, {"spec": _TRAINING_JOB["spec"]})
    if not answer.ok or answer.body["spec"] != before:
        _say(f"   {answer.message or 'the stored spec has changed'}", style="red")
        return False
    kept = [f"{task['name']}.minAvailable={task['minAvailable']}" for task in answer.body["spec"]["tasks"]]
    _say("   the stored spec is unchanged:", *kept, style="green")
    return True


def _show_refusal(sandbox: Sandbox) -> bool:
    _say("\n3. A Job with two mistakes is refused, and told of both", style="bold")
    tasks = [objects.task("master"), objects.task("worker", 4, minAvailable=5)]
    answer = sandbox.api.create(objects.job("typo", tasks=tasks, queue="reserch", minAvailable=5))
    for line in answer.message.splitlines():
        _say(f"   {line}", style="yellow")
    return "denied the request" in answer.message


def _burst_with_progress(sandbox: Sandbox, title: str, pods: int, in_flight: int) -> BurstResult:
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(*columns, console=_console, transient=True, disable=not _console.is_terminal) as progress:
        return burst(
            sandbox, pods, in_flight, partial(progress.advance, progress.add_task(title, total=pods))
        )


def _show_table(results: dict[str, BurstResult]) -> None:
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False)
    for heading in ("failures", "wall time", "p50", "p99", "API reads"):
        table.add_column(heading, justify="right")
    for title, result in results.items():
        p50, p99 = (f"{percentile(result.latencies, share) * 1000:,.0f} ms" for share in (0.5, 0.99))
        table.add_row(
            title, str(len(result.failures)), f"{result.seconds:.1f} s", p50, p99, str(result.reads)
        )
    _say(table)


def _show_views() -> bool:
    """Show a cluster of its own, so that the one which stays up has no made-up work in it."""
    _say(
        "\n5. The queues and the line. No scheduler runs here, so the demo has placed the pods", style="bold"
    )
    with Sandbox() as busy:
        busy_cluster.furnish(busy)
        statuses = []
        for arguments in (["queues"], ["jobs", "-n", busy_cluster.NAMESPACE]):
            _say(f"\n$ vc-admission {' '.join(arguments)}")
            command = [sys.executable, "-P", "-m", "admission", *arguments, f"--kubeconfig={busy.kubeconfig}"]
            environment = (
                {"COLUMNS": str(_WIDTH_IN_A_PIPE)} | dict(os.environ) if not _console.is_terminal else None
            )
            statuses.append(subprocess.run(command, env=environment, check=False).returncode)
    return not any(statuses)


def _stay_up(sandbox: Sandbox) -> None:
    _say("\nStill up. In another terminal:\n", style="bold")
    _say(f"   export KUBECONFIG={shlex.quote(str(sandbox.kubeconfig))}")
    _say(f"   export PATH={shlex.quote(str(sandbox.binaries))}{os.pathsep}$PATH")
    _say("   kubectl get queues,vcjob\n\nCtrl-C stops it.")
    with suppress(KeyboardInterrupt):
        signal.pause()
