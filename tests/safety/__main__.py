"""The long run of generated writes against Volcano's real controller and scheduler: `make safety`."""

import argparse
import sys
import time

import pytest

from loadtests.sandbox import peers
from tests.safety.trial import Harm, Trial
from tests.safety.without_fix import FIXES, command_without
from tests.with_volcano.harness import NEW
from tests.with_volcano.running import CONFIGURATIONS, RunningCluster


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.safety", description=__doc__)
    parser.add_argument(
        "--writes", type=int, default=670, help="for each configuration (default %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--configuration", choices=CONFIGURATIONS, action="append", help="(default: all)")
    parser.add_argument("--volcano", choices=peers.VARIABLES, default=NEW)
    parser.add_argument("--patience", type=float, default=60, help="seconds until work counts as stopped")
    parser.add_argument("--without", choices=FIXES, help="take this protection out; the run should then fail")
    flags = parser.parse_args()
    usual = (
        [FIXES[flags.without][0]]
        if flags.without
        else CONFIGURATIONS
        if flags.volcano == NEW
        else ["proportion"]
    )
    program = command_without(flags.without) if flags.without else None
    harmed = False
    for name in flags.configuration or usual:
        started = time.monotonic()
        with RunningCluster(name, version=flags.volcano, program=program) as cluster:
            trial = Trial(cluster, f"{flags.seed} {name}", flags.patience)
            try:
                trial.run(flags.writes)
            except Harm as harm:
                harmed = True
                print(f"{name}: {harm}")
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in sorted(trial.outcomes.items()))
        restarts = f"{trial.restarts} restarts, and {trial.stalls} for a stall of the controller's own"
        print(f"{name}: {outcomes}; {restarts}; {time.monotonic() - started:.0f} s", flush=True)
    return int(harmed)


try:
    sys.exit(main())
except pytest.skip.Exception as missing:
    sys.exit(str(missing))
