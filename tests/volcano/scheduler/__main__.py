"""The long comparison of the model of the scheduler with Volcano's real one: `make scenes`."""

import argparse
import sys

import pytest

from admission.volcano.scheduler.model import Answer
from loadtests.sandbox import peers
from tests.volcano.scheduler.trial import STEPS, RealScheduler
from tests.with_volcano.harness import NEW
from tests.with_volcano.running import CONFIGURATIONS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.volcano.scheduler", description=__doc__)
    parser.add_argument(
        "--scenes", type=int, default=300, help="for each configuration (default %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="that of the first scene")
    parser.add_argument("--configuration", choices=CONFIGURATIONS, action="append", help="(default: all)")
    parser.add_argument("--volcano", choices=peers.VARIABLES, default=NEW)
    flags = parser.parse_args()
    is_wrong = False
    for name in flags.configuration or (CONFIGURATIONS if flags.volcano == NEW else ["proportion"]):
        with RealScheduler(name, flags.volcano) as real:
            for disagreement in real.disagreements(range(flags.seed, flags.seed + flags.scenes)):
                is_wrong = True
                print(disagreement, flush=True)
        for step in STEPS:
            counts = ", ".join(f"{real.answers[step, answer]} {answer.name.lower()}" for answer in Answer)
            print(f"{name}: {step}: {counts}", flush=True)
    return int(is_wrong)


try:
    sys.exit(main())
except pytest.skip.Exception as missing:
    sys.exit(str(missing))
