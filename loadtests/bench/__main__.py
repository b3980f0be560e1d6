"""Measure this server beside its peers. It needs Linux, two cores, and the machine to itself."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from loadtests.bench import bursts, caches, check, limits, nodes, paths, plot, scale
from loadtests.bench.results import Table
from loadtests.sandbox.cluster import PATHS
from loadtests.sandbox.processes import SandboxError

_PARTS = ("paths", "burst", "scale", "nodes", "caches", "limits", "check")


def _tables(flags: argparse.Namespace) -> Iterator[Table]:
    parts, small = flags.part or _PARTS, flags.smoke
    rounds, seconds = (1, 0.2) if small else (flags.rounds, flags.seconds)
    if "paths" in parts:
        tables = paths.measure(rounds, seconds, flags.path or ())
        (flags.out / "reviews.svg").write_text(plot.svg(tables[0]))
        yield from tables
    if "burst" in parts:
        yield from bursts.measure(min(rounds, 3), [100] if small else [2000, 20_000])
    if "scale" in parts:
        sizes = [(10, 0), (20, 100)] if small else [(10, 0), (2000, 20_000), (5000, 50_000)]
        yield from scale.measure(min(rounds, 3), seconds, sizes, soak=1000 if small else 1_000_000)
    if "nodes" in parts:
        yield from nodes.measure(rounds, seconds / 2, many=60 if small else nodes.MANY)
    if "caches" in parts:
        yield from caches.measure(min(rounds, 3), small)
    if "limits" in parts:
        yield from limits.measure(min(rounds, 2), scale=0.01 if small else 1)
    if "check" in parts:
        yield from check.measure(min(rounds, 3), (1, 10) if small else (1, 1000, 10_000))


def main() -> None:
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    parser.add_argument("--part", choices=_PARTS, action="append", help="only this part (repeatable)")
    parser.add_argument("--path", choices=PATHS, action="append", metavar="PATH", help="only this path")
    parser.add_argument("--rounds", type=int, default=5, help="for each path; at most 3 elsewhere")
    parser.add_argument("--seconds", type=float, default=1.5, help="of load in each round")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, only to see that it runs")
    parser.add_argument("--out", type=Path, default=Path("reports"), help="for bench.md and reviews.svg")
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    with (flags.out / "bench.md").open("w", encoding="utf-8") as report:
        try:
            for table in _tables(flags):
                print(table.markdown(), flush=True)
                print(table.markdown(), file=report, flush=True)
        except SandboxError as error:
            raise SystemExit(f"bench: {error}") from None


if __name__ == "__main__":
    main()
