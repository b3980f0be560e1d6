"""Names and values that are built into Volcano."""

ROOT_QUEUE = "root"
DEFAULT_QUEUE = "default"
# The default of a Job's and of a task's `maxRetry`.
MAX_RETRY = 3
# The annotations that give a disruption budget.
BUDGET_MIN_AVAILABLE = "volcano.sh/jdb-min-available"
BUDGET_MAX_UNAVAILABLE = "volcano.sh/jdb-max-unavailable"


# On a pod: its PodGroup, and for a Job's pod that Job and its task.
GROUP_NAME = "scheduling.k8s.io/group-name"
JOB_NAME = "volcano.sh/job-name"
TASK_NAME = "volcano.sh/task-spec"
# On a pod or a Namespace: the queue that its work goes to.
QUEUE_NAME = "scheduling.volcano.sh/queue-name"
# The scheduling gate that Volcano's scheduler lifts itself, once the pod's queue has room.
QUEUE_GATE = "scheduling.volcano.sh/queue-allocation-gate"
# On a workload: how many of its pods have to start together.
MIN_MEMBER = "scheduling.volcano.sh/group-min-member"
# On a plain pod: the networkTopology of the PodGroup that the controller makes for it.
TOPOLOGY_MODE = "volcano.sh/network-topology-mode"
TOPOLOGY_TIER = "volcano.sh/network-topology-highest-tier"
# On a Node: the group by which a Queue's affinity selects it.
NODE_GROUP = "volcano.sh/nodegroup-name"
# On a Queue: its place and weights in the drf plugin's tree.
HIERARCHY = "volcano.sh/hierarchy"
HIERARCHY_WEIGHTS = "volcano.sh/hierarchy-weights"
