"""Measure this server beside its peers. It needs Linux, two cores, and the machine to itself."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import orjson

from loadtests.bench import (
    bursts,
    caches,
    check,
    end_to_end,
    growth,
    limits,
    nodes,
    paths,
    plot,
    scale,
    scale_up,
)
from loadtests.bench.results import Table
from loadtests.sandbox.cluster import PATHS
from loadtests.sandbox.processes import SandboxError

_PARTS = ("paths", "burst", "end-to-end", "scale", "nodes", "caches", "limits", "check", "growth", "scale-up")


def _measure(part: str, flags: argparse.Namespace) -> Iterable[Table]:
    """Run one part, and write its plot if it has one."""
    small = flags.smoke
    rounds, seconds = (1, 0.2) if small else (flags.rounds, flags.seconds)
    match part:
        case "paths":
            tables = paths.measure(rounds, seconds, flags.path or ())
            (flags.out / "reviews.svg").write_text(plot.svg(tables[0]))
            return tables
        case "burst":
            return bursts.measure(rounds, 100 if small else flags.pods)
        case "end-to-end":
            load = end_to_end.Load(*((2, 5) if small else (20, 100)), flags.cut_off)
            tables = end_to_end.measure(min(rounds, 3), load)
            if tables:
                (flags.out / "end-to-end.svg").write_text(plot.end_to_end_svg(tables[0], load.pods))
            return tables
        case "scale":
            return scale.measure(min(rounds, 3), seconds, small)
        case "nodes":
            return nodes.measure(rounds, seconds / 2, many=60 if small else nodes.MANY)
        case "caches":
            return caches.measure(min(rounds, 3), small)
        case "limits":
            return limits.measure(min(rounds, 2), scale=0.01 if small else 1)
        case "growth":
            return growth.measure(10, live=False) if small else growth.measure()
        case "scale-up":
            return scale_up.measure(3, 4, rest=2) if small else scale_up.measure()
        case _:
            return check.measure(min(rounds, 3), (1, 10) if small else (1, 1000, 10_000))


def _run(part: str, flags: argparse.Namespace, report: TextIO) -> None:
    """Run one part. As each table ends, print it, and save it in the report, PART.md and PART.json."""
    started, tables = time.monotonic(), []
    for table in _measure(part, flags):
        tables.append(table)
        print(table.markdown(), flush=True)
        print(table.markdown(), file=report, flush=True)
        (flags.out / f"{part}.md").write_text("\n".join(each.markdown() for each in tables), encoding="utf-8")
        (flags.out / f"{part}.json").write_bytes(orjson.dumps([each.samples() for each in tables]))
    print(f"{part} took {time.monotonic() - started:.0f} s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    add = parser.add_argument
    add("--part", choices=_PARTS, action="append", help="only this part (repeatable)")
    add("--path", choices=PATHS, action="append", metavar="PATH", help="only this path")
    add("--rounds", type=int, default=5, help="for paths, burst and nodes; at most 3 elsewhere")
    add("--seconds", type=float, default=1.5, help="of load in each round")
    add("--pods", type=int, default=2000, help="in the burst (default %(default)s)")
    add(
        "--cut-off",
        type=float,
        default=60,
        metavar="SECONDS",
        help="of an end-to-end run (default %(default)s)",
    )
    add("--smoke", action="store_true", help="tiny sizes, only to see that it runs")
    add("--out", type=Path, default=Path("reports"), help="for bench.md, each part's results, and the plots")
    flags = parser.parse_args()
    if min(flags.rounds, flags.seconds, flags.pods, flags.cut_off) <= 0:
        parser.error("--rounds, --seconds, --pods and --cut-off must be above 0")
    flags.out.mkdir(parents=True, exist_ok=True)
    failed = []
    with (flags.out / "bench.md").open("w", encoding="utf-8") as report:
        for part in flags.part or _PARTS:
            try:
                _run(part, flags, report)
            except SandboxError as error:
                print(f"bench: {part}: {error}", file=sys.stderr)
                failed.append(part)
    if failed:
        raise SystemExit(f"bench: these parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
