"""Every interval and deadline of the client and the informer, in seconds."""

from __future__ import annotations

from dataclasses import dataclass

from tenacity import RetryCallState, wait_exponential, wait_random

from informers.errors import ApiError


@dataclass(frozen=True)
class Timings:
    # An attempt that just misses the API server's return costs `connect` and a pause, together under 15 s.
    connect: float = 7
    first_pause: float = 0.2
    longest_pause: float = 4
    longest_retry_after: float = 10
    # Priority and Fairness may queue a call for 15 s before work on it starts.
    answer: float = 30

    # A quiet watch sends nothing, so only its punctual end shows that the connection is alive. With its
    # jitter it stays under 20 s, the shortest idle time-out that is common on load balancers.
    watch: int = 15
    watch_grace: float = 5
    # A watch that is refused in the stream is refused at once; one that lasts this long is working.
    settle: float = 0.25
    # How long the next watch or poll may keep the cache waiting before it counts as stale.
    overdue: float = 3
    # How long an event that has arrived may wait to be applied before the cache counts as stale.
    max_lag: float = 2

    forbidden_pause: float = 10
    unserved_pause: float = 2
    poll: float = 2
    watch_again: float = 30
    # How long a filled cache that may no longer be listed counts as stale, before it counts as unavailable.
    forbidden_grace: float = 180

    def pause(self, state: RetryCallState, longest: float) -> float:
        """Doubling up to `longest`, jittered over its upper half, and no sooner than `Retry-After`."""
        error = state.outcome.exception() if state.outcome else None
        asked = min(error.retry_after, self.longest_retry_after) if isinstance(error, ApiError) else 0
        half = wait_exponential(multiplier=self.first_pause, max=longest)(state) / 2
        return max(half, asked) + wait_random(0, half)(state)
