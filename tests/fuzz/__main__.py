"""Fuzz the parsers: half of the time for inputs that raise, and half for cost that outgrows the input."""

import argparse
import itertools
import random
import reprlib
import sys
import time
import traceback
from pathlib import Path

from tests.fuzz.search import SIZES, mutated, random_shape, superlinear
from tests.fuzz.targets import TARGETS

REPORTS = Path("reports/fuzz")
MAX_SLOW_SHAPES = 3


def fuzz(name, seed, seconds):
    """Print each distinct finding, save its input, and return how many there were."""
    target, findings, slow_shapes = TARGETS[name], set(), 0

    def report(finding, content):
        if finding not in findings:
            findings.add(finding)
            REPORTS.mkdir(parents=True, exist_ok=True)
            (file := REPORTS / f"{name}-{seed}-{len(findings)}").write_bytes(content)
            print(f"{name}: {finding}\n  {file}: {reprlib.repr(content)}", flush=True)

    def run(content):
        try:
            target.run(content)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            report(f"{type(error).__name__} at {place.filename}:{place.lineno}", content)

    def rounds():
        deadline = time.process_time() + seconds / 2
        return itertools.takewhile(lambda _: time.process_time() < deadline, itertools.count(1))

    dice, inputs, shapes = random.Random(seed), 0, 0
    for _ in rounds():
        inputs += 1
        run(mutated(target, dice))
    dice = random.Random(seed)
    for _ in rounds():
        shapes += 1
        if growth := superlinear(run, shape := random_shape(target, dice)):
            report(f"repeating {shape.opening} and {shape.closing}: {growth}", shape.of_size(SIZES[1]))
            if (slow_shapes := slow_shapes + 1) == MAX_SLOW_SHAPES:
                break
    print(f"{name}: {inputs:,} inputs, {shapes:,} growing inputs, {len(findings)} findings", flush=True)
    return len(findings)


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="repeatable (default: all)")
    parser.add_argument("--seconds", type=float, default=60, help="CPU time for each target (default 60)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    options = parser.parse_args()
    print(f"seed {options.seed}", flush=True)
    return int(sum(fuzz(name, options.seed, options.seconds) for name in options.target or TARGETS) > 0)


if __name__ == "__main__":
    sys.exit(main())
