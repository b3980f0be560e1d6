"""How the proportion plugin divides one resource between queues: by weight, up to what each asks for."""

from collections.abc import Mapping
from typing import NamedTuple


class Claim(NamedTuple):
    """One queue's part in the division."""

    weight: int
    # Its guarantee.
    least: int
    # What its placed and waiting pods ask for, or its room if that is less.
    most: int


def fair_shares(total: int, claims: Mapping[str, Claim]) -> dict[str, int]:
    """Each queue's share. What one has no use for goes to the others, and a guarantee is taken from them."""
    weights = sum(claim.weight for claim in claims.values())
    shares = {
        name: max(min(total * claim.weight // weights, claim.most), claim.least)
        for name, claim in claims.items()
    }
    left = total - sum(shares.values())
    wanting = {name: claim for name, claim in claims.items() if shares[name] < claim.most}
    weights = sum(claim.weight for claim in wanting.values())
    # Those that are soonest satisfied come first, so that what they leave goes to the rest.
    for name in sorted(wanting, key=lambda name: (wanting[name].most - shares[name]) / wanting[name].weight):
        more = min(max(left, 0) * wanting[name].weight // weights, wanting[name].most - shares[name])
        shares[name] += more
        left, weights = left - more, weights - wanting[name].weight
    return shares
