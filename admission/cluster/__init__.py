"""The read-only view of the cluster that rules get, and the little that is kept of each object in it."""

from admission.cluster.cache import Cache
from admission.cluster.classes import PRIORITY_CLASSES, RUNTIME_CLASSES
from admission.cluster.hyper_nodes import HYPER_NODES
from admission.cluster.namespaces import LIMIT_RANGES, NAMESPACES, QUOTAS
from admission.cluster.nodes import NODES
from admission.cluster.queues import QUEUES, SCHEDULER_CONFIGS
from admission.cluster.references import (
    CLAIMS,
    CRON_JOB_STAMPS,
    JOB_FLOW_STAMPS,
    JOB_TEMPLATES,
    SERVICE_ACCOUNTS,
)
from admission.cluster.view import Cluster
from admission.cluster.work import JOBS, POD_GROUPS
from admission.volcano.names import DEFAULT_QUEUE, HIERARCHY, QUEUE_NAME, ROOT_QUEUE
from admission.volcano.scheduler.queues import CachedQueue
