"""Plays generated scenes against Volcano and Cluster Autoscaler, and checks every node that is bought."""

import argparse
import sys

from tests.scale_up.generated.plants import PLANTS, Expected
from tests.scale_up.generated.scene import GrowingCluster
from tests.scale_up.generated.trial import play


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first scene's seed")
    parser.add_argument("--scenes", type=int, default=len(PLANTS), help="for each scheduler configuration")
    parser.add_argument("--configuration", choices=GrowingCluster.CONFIGURATIONS, action="append")
    parser.add_argument("--no-kills", action="store_true", help="leave the leader alone")
    flags = parser.parse_args()
    results, replaced = [], 0
    for number, name in enumerate(flags.configuration or GrowingCluster.CONFIGURATIONS):
        first = flags.seed + number * flags.scenes
        played, times = play(name, range(first, first + flags.scenes), with_kills=not flags.no_kills)
        print(name, *played, sep="\n  ", flush=True)
        results, replaced = results + played, replaced + times
    faulty = sum(bool(result.faults) for result in results)
    starting = sum(result.expected is Expected.STARTS for result in results)
    print(
        f"{len(results)} scenes, of which {starting} had to start; {sum(r.bought for r in results)} nodes"
        " bought;"
        f" the leader was replaced {replaced} times; {faulty} scenes had a fault"
    )
    return bool(faulty)


if __name__ == "__main__":
    sys.exit(main())
