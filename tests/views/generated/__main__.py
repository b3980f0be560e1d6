"""The long trial of `jobs`, `queues` and `check --cluster` against Volcano's real programs: `make lines`."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice

import pytest

from tests.explain.generated.scene import SharedCluster
from tests.views.generated import lines, numbers, reshapes

_SIDE_BY_SIDE = 10


def _played(play, cluster, seeds):
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as threads:
        return list(threads.map(partial(play, cluster), seeds))


def _report(what, wrong, total):
    print(*wrong, f"{what}: {total - len(wrong)} of {total}", sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.views.generated", description=__doc__)
    parser.add_argument("--lines", type=int, default=100, help="for each configuration (default %(default)s)")
    parser.add_argument(
        "--contests", type=int, default=15, help="for the numbers, likewise (default %(default)s)"
    )
    parser.add_argument("--reshapes", type=int, default=70, help="with the hierarchy (default %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="that of the first scene")
    parser.add_argument(
        "--configuration", choices=SharedCluster.CONFIGURATIONS, action="append", help="(default: all)"
    )
    flags, has_failed = parser.parse_args(), False
    seeds = count(flags.seed)
    for name in flags.configuration or SharedCluster.CONFIGURATIONS:
        with SharedCluster(name) as cluster:
            figures = numbers.compared(cluster, list(islice(seeds, flags.contests))) if flags.contests else []
            _report(
                f"{name}: figures that agree", differing := [f for f in figures if f[1] != f[2]], len(figures)
            )
            lines.add_classes(cluster)
            played = _played(lines.play, cluster, list(islice(seeds, flags.lines)))
            _report(
                f"{name}: lines in the order shown",
                wrong := [p for p in played if p.shown != p.started],
                len(played),
            )
            has_failed |= bool(differing) or 20 * len(wrong) > len(played)
            if name == "hierarchy":
                played = _played(reshapes.play, cluster, list(islice(seeds, flags.reshapes)))
                ordered = [each for each in played if each.order]
                _report(
                    "reshapes as foreseen", wrong := [each for each in ordered if each.is_wrong], len(ordered)
                )
                print(
                    f"{len(played) - len(ordered)} had no order,"
                    f" {sum(not each.is_inputs_order for each in ordered)} needed"
                    f" another than the file's, and {sum(len(each.named) for each in ordered)} Jobs were"
                    " stranded"
                )
                has_failed |= bool(wrong)
    return int(has_failed)


try:
    sys.exit(main())
except pytest.skip.Exception as missing:
    sys.exit(str(missing))
