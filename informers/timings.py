"""Every interval and deadline of the client and the informer, in seconds."""

from dataclasses import dataclass

from tenacity import RetryCallState, wait_exponential, wait_random

from informers.errors import ApiError


@dataclass(frozen=True)
class Timings:
    """The timeouts, retry delays and intervals, in seconds."""

    # The connection timeout. With `longest_pause`, it keeps the delay in noticing that the API server is back
    # under 15 s.
    connect: float = 7
    # The first and the longest delay between retries, and the cap on a `Retry-After` header.
    first_pause: float = 0.2
    longest_pause: float = 4
    longest_retry_after: float = 10
    # The read timeout of a call. Priority and Fairness may queue a call for 15 s before work on it starts.
    answer: float = 30

    # The length of one watch. A quiet watch sends nothing, so only its punctual end shows that the connection
    # is alive. With jitter it stays under 20 s, the shortest idle timeout that is common on load balancers.
    watch: int = 15
    # How much longer than that a watch may be silent before its connection counts as dead.
    watch_grace: float = 5
    # How long a watch must stay open to count as working. An error in the stream would have come at once.
    settle: float = 0.25
    # How long the next watch or poll may keep the cache waiting before it counts as stale.
    overdue: float = 3
    # How long an event that has arrived may wait to be applied before the cache counts as stale.
    max_lag: float = 2

    # The longest delay between retries after a 403, and after a 404.
    forbidden_pause: float = 10
    unserved_pause: float = 2
    # While watching is forbidden: the interval between lists, and between attempts to watch.
    poll: float = 2
    watch_again: float = 30
    # How long a filled cache that may no longer be listed counts as stale, before it counts as unavailable.
    forbidden_grace: float = 180

    def pause(self, state: RetryCallState, longest: float) -> float:
        """The delay before a retry: exponential up to `longest`, with jitter, and at least `Retry-After`."""
        error = state.outcome.exception() if state.outcome else None
        asked = min(error.retry_after or 0, self.longest_retry_after) if isinstance(error, ApiError) else 0
        half = wait_exponential(multiplier=self.first_pause, max=longest)(state) / 2
        return max(half, asked) + wait_random(0, half)(state)
