"""Properties of the fair shares."""

from random import Random

from admission.volcano.scheduler.shares import Claim, fair_shares


def test_what_one_queue_has_no_use_for_goes_to_the_others_by_weight():
    claims = {"a": Claim(1, 0, 10), "b": Claim(1, 0, 1000), "c": Claim(2, 0, 1000)}
    assert fair_shares(100, claims) == {"a": 10, "b": 30, "c": 60}


def test_shares_keep_to_their_claims_and_use_all_that_is_wanted():
    for seed in range(300):
        random = Random(seed)
        total = random.randint(1, 10**6)
        claims = {
            str(n): Claim(random.randint(1, 9), 0, random.randint(0, total))
            for n in range(random.randint(1, 6))
        }
        shares = fair_shares(total, claims)
        assert all(0 <= shares[name] <= claim.most for name, claim in claims.items())
        assert sum(shares.values()) == min(total, sum(claim.most for claim in claims.values()))
