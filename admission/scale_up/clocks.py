"""The clock by which a gang is given up, and later tried again. It runs on while the gang is blocked."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

# The pause after giving up doubles at most this often.
_MAX_DOUBLINGS = 4


class GiveUpClock(NamedTuple):
    """Times are in seconds since the epoch."""

    # When the present attempt began, if one has.
    asked_at: float | None = None
    times_given_up: int = 0
    retry_at: float = 0

    def at(self, now: float, give_up_after: float, retry_after: float) -> "GiveUpClock":
        """The clock at this time. If the attempt's time is up, the pause has begun at that moment."""
        if self.asked_at is None or now < self.asked_at + give_up_after:
            return self
        pause = retry_after * 2 ** min(self.times_given_up, _MAX_DOUBLINGS)
        return GiveUpClock(None, self.times_given_up + 1, self.asked_at + give_up_after + pause)


def remembered(
    clocks: Mapping[str, GiveUpClock],
    started: Collection[str],
    now: float,
    give_up_after: float,
    retry_after: float,
) -> dict[str, GiveUpClock]:
    """The clocks to keep for work that may wait again, such as a Job that restarts or is suspended."""
    oldest = now - give_up_after - retry_after * 2**_MAX_DOUBLINGS
    return {
        key: clock
        for key, clock in clocks.items()
        if key not in started and max(clock.asked_at or 0, clock.retry_at) > oldest
    }
