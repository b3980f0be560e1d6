"""Names and values that are built into Volcano."""

ROOT_QUEUE = "root"
DEFAULT_QUEUE = "default"
# The default of a Job's and of a task's `maxRetry`.
MAX_RETRY = 3
# The annotations that give a disruption budget.
BUDGET_MIN_AVAILABLE = "volcano.sh/jdb-min-available"
BUDGET_MAX_UNAVAILABLE = "volcano.sh/jdb-max-unavailable"
