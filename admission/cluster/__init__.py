"""The read-only view of the cluster that rules get, and the little that is kept of each object in it."""

from admission.cluster.accounts import SERVICE_ACCOUNTS
from admission.cluster.cache import Cache, Json
from admission.cluster.claims import CLAIMS
from admission.cluster.classes import PRIORITY_CLASSES, RUNTIME_CLASSES
from admission.cluster.hyper_nodes import HYPER_NODES
from admission.cluster.namespaces import LIMIT_RANGES, NAMESPACES, QUEUE_NAME, QUOTAS
from admission.cluster.nodes import NODES
from admission.cluster.queues import HIERARCHY, QUEUES, CachedQueue
from admission.cluster.scheduler import SCHEDULER_CONFIGS
from admission.cluster.templates import JOB_TEMPLATES
from admission.cluster.view import Cluster
from admission.cluster.work import JOBS, POD_GROUPS
from admission.volcano.names import DEFAULT_QUEUE, ROOT_QUEUE

__all__ = [
    "CLAIMS",
    "DEFAULT_QUEUE",
    "HIERARCHY",
    "HYPER_NODES",
    "JOBS",
    "JOB_TEMPLATES",
    "LIMIT_RANGES",
    "NAMESPACES",
    "NODES",
    "POD_GROUPS",
    "PRIORITY_CLASSES",
    "QUEUES",
    "QUEUE_NAME",
    "QUOTAS",
    "ROOT_QUEUE",
    "RUNTIME_CLASSES",
    "SCHEDULER_CONFIGS",
    "SERVICE_ACCOUNTS",
    "Cache",
    "CachedQueue",
    "Cluster",
    "Json",
]
