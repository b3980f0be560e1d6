"""The long trial of `explain` and the warnings against Volcano's real programs: `make explained`."""

import argparse
import sys
from collections import Counter

import pytest

from tests.explain.generated import trial, warned
from tests.explain.generated.scene import SharedCluster


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.explain.generated", description=__doc__)
    parser.add_argument(
        "--scenes", type=int, default=100, help="for each configuration (default %(default)s)"
    )
    parser.add_argument(
        "--workloads", type=int, default=120, help="for the warnings, likewise (default %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="that of the first scene")
    parser.add_argument(
        "--configuration", choices=SharedCluster.CONFIGURATIONS, action="append", help="(default: all)"
    )
    flags = parser.parse_args()
    counts, first = Counter(), flags.seed
    for name in flags.configuration or SharedCluster.CONFIGURATIONS:
        with SharedCluster(name) as cluster:
            for outcome in trial.outcomes(cluster, range(first, first + flags.scenes)):
                counts.update({"scenes": 1, "planted": bool(outcome.planted), "named": outcome.is_named})
                counts.update(
                    {
                        "ways out taken": len(outcome.ways_taken),
                        f"fault: {outcome.fault}": bool(outcome.fault),
                    }
                )
                if outcome.fault or (outcome.planted and not outcome.is_named):
                    print(f"{name}: {outcome}", flush=True)
            first += flags.scenes
            for fate in warned.fates(cluster, range(first, first + flags.workloads)):
                counts[
                    f"workloads that {'ran' if fate.ran else 'did not run'},"
                    f" {'' if fate.warnings else 'not '}warned"
                ] += 1
                counts["fault: false warning"] += fate.is_false
                if fate.ran == bool(fate.warnings):
                    print(f"{name}: {fate}", flush=True)
            first += flags.workloads
    print("\n".join(f"{count:5} {what}" for what, count in sorted((+counts).items())))
    return int(any(what.startswith("fault") for what in +counts))


try:
    sys.exit(main())
except pytest.skip.Exception as missing:
    sys.exit(str(missing))
