"""The cost of the worst inputs within the limits: patterns, stalls of small reviews, and memory."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import orjson
import uvloop

from admission.kube import quantity
from admission.rules.hypernode.checks import MAX_PATTERNS
from admission.server.limits import MAX_BODY_BYTES
from loadtests import costly, objects
from loadtests.bench import generator, scene
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS, Server, running, two_cores
from loadtests.burst import percentile
from loadtests.sandbox.cluster import MANIFESTS, Sandbox
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import SandboxError

MAX_PATTERN_SECONDS = 0.3
MAX_P99_MS = 250
AT_ONCE = 50
_RATE = 200
_SMALL = "/jobs/validate"
_CPU, _P99, _PEAK = "CPU s", "p99 of small reviews, ms", "peak MiB"

# A path and a body.
Post = tuple[str, bytes]


def memory_limit_mib() -> float:
    """The memory limit in the shipped Deployment."""
    documents = read_manifests(MANIFESTS / "base" / "deployment.yaml")
    pod = next(found for found in documents if found["kind"] == "Deployment")["spec"]["template"]["spec"]
    return (
        (quantity.parse(pod["containers"][0]["resources"]["limits"]["memory"]) or 0) / quantity.UNIT / 2**20
    )


def send(server: Server, post: Post) -> int:
    """The HTTP status, which must be that of an answer or of shedding."""
    answer = server.webhook.post(*post)
    if answer.status != 200 and (answer.status, answer.headers.get("Retry-After")) != (429, "1"):
        raise SandboxError(f"{post[0]} answered HTTP {answer.status}: {answer.data.decode()}")
    return answer.status


def send_at_once(server: Server, post: Post) -> Counter[int]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return Counter(pool.map(lambda _: send(server, post), range(AT_ONCE)))


def measure(rounds: int, scale: float = 1, only: str = "") -> Iterator[Table]:
    """`scale` shrinks the costly bodies, and `only` keeps those with this text in their names."""
    with ExitStack() as stack:
        core, sandbox = stack.enter_context(two_cores()), stack.enter_context(Sandbox())
        scene.furnish(sandbox)
        # The costly bodies are for the namespace and queue `default`. These have the rules size them.
        scene.limit_namespace(sandbox, "default")
        sandbox.api.patch(objects.queue("default"), {"spec": {"capability": {"cpu": "1P"}}}).checked()
        small = scene.reviews(sandbox)[_SMALL]
        with running(sandbox, OURS, core=core) as server:
            yield _patterns(server, rounds)
            yield _stalls(server, small, rounds, scale, only)
        yield _memory(sandbox, core, scale)


def _patterns(server: Server, rounds: int) -> Table:
    table = Table("A HyperNode with the most bytes of patterns that are checked", "patterns")
    all_patterns = {name: [pattern] * costly.PATTERNS_CHECKED for name, pattern in costly.PATTERNS.items()}
    all_patterns["the most short patterns"] = ["a{999}b{999}c{9}"] * MAX_PATTERNS
    all_patterns["one of 1 MB, unchecked"] = ["a{0,999}" * 125_000]
    for name, patterns in all_patterns.items():
        body = orjson.dumps(objects.review(costly.hyper_node(patterns)))
        for _ in range(rounds):
            before = server.cpu_seconds()
            send(server, ("/hypernodes/validate", body))
            table.add(name, _CPU, server.cpu_seconds() - before)
    return table


def _stalls(server: Server, small: bytes, rounds: int, scale: float, only: str) -> Table:
    table = Table(f"Small reviews, {_RATE} a second, beside a stream of costly ones", "costly body")

    def beside(row: str, streams: Sequence[Iterable[Post]]) -> None:
        with ThreadPoolExecutor(len(streams)) as pool:
            sent = [pool.submit(lambda posts: [send(server, post) for post in posts], s) for s in streams]

            def enough(count: int) -> bool:
                return count > 0 and all(future.done() for future in sent)

            source = generator.requests(_SMALL, small)
            latencies = uvloop.run(generator.at_rate(server.target, source, _RATE, enough, spin=False))
        table.add(row, "costly reviews answered", sum(future.result().count(200) for future in sent))
        table.add(row, _P99, 1000 * percentile(latencies, 0.99))
        table.add(row, "slowest, ms", 1000 * max(latencies))

    for name, path, body in costly.bodies(scale, only):
        table.add(name, "MiB", len(body) / 2**20)
        # With two senders, the next body is always waiting when one ends.
        beside(name, [[(path, body)] * rounds] * 2)
    if not only:
        shrunk = (costly.bodies(scale / divisor) for divisor in (5, 30, 300, 3000))
        beside("all of them, in four sizes at once", [[post[1:] for post in posts] for posts in shrunk])
    return table


def _memory(sandbox: Sandbox, core: int, scale: float) -> Table:
    table = Table(f"{AT_ONCE} of the largest bodies at once", "body")
    cases = {name: costly.CASES[name] for name in ("the most volumes", "a CronJob of chained tasks")}
    posts = {f"{name}, updated": (case.path, case.update(scale)) for name, case in cases.items()}
    longest_reply = costly.CASES["the most tasks to default"]
    posts["the most tasks to default"] = longest_reply.path, longest_reply.create(scale)
    for name, (path, body) in list(posts.items()):
        posts[f"{name}, padded to the limit"] = path, body.ljust(int(scale * MAX_BODY_BYTES))
    for name, post in posts.items():
        with running(sandbox, OURS, core=core) as server:
            statuses = send_at_once(server, post)
            table.add(name, "answered", statuses[200])
            table.add(name, "shed", statuses[429])
            table.add(name, _PEAK, server.memory_mib("VmHWM"))
    return table


def misses(table: Table) -> list[str]:
    """A line for each figure that is past its bound."""
    bounds = {_CPU: MAX_PATTERN_SECONDS, _P99: MAX_P99_MS, _PEAK: memory_limit_mib()}
    return [
        f"{row}: {column} is {max(samples):.2f}, over {bounds[column]:g}"
        for row, cells in table.rows.items()
        for column, samples in cells.items()
        if column in bounds and max(samples) > bounds[column]
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m loadtests.bench.limits", description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="times that each sender sends each body")
    parser.add_argument("--scale", type=float, default=1, help="below 1, smaller bodies")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="stream only bodies with this in their name"
    )
    flags, missed = parser.parse_args(), []
    try:
        for table in measure(flags.rounds, flags.scale, flags.only):
            print(table.markdown(), flush=True)
            missed += misses(table)
    except SandboxError as error:
        missed.append(str(error))
    if missed:
        raise SystemExit("\n".join(f"bench: {line}" for line in missed))


if __name__ == "__main__":
    main()
