"""Rules for deleting a Queue."""

from admission.cluster import DEFAULT_QUEUE, JOBS, NAMESPACES, POD_GROUPS, QUEUES, ROOT_QUEUE, Cluster
from admission.engine import ENFORCE, OFF, Request, rule
from admission.findings import Finding, Findings, about_queues, listed, quoted
from admission.kube.quantity import amounts, show
from admission.rules.queue.model import Queue
from admission.rules.submission import submissions
from admission.volcano import versions


@rule("queue-delete", ENFORCE, added=False)
def in_use(request: Request[Queue], cluster: Cluster) -> Findings:
    """Deleting default, root or, if that check is on, a queue with pods.

    Volcano relies on its built-in queues. With `--enable-queue-allocated-pods-check`, let any other queue's
    work end before you delete it.
    """
    name = request.obj.name
    has_root = cluster.settings.volcano.has(versions.ROOT_IS_BUILT_IN)
    if name == DEFAULT_QUEUE or (name == ROOT_QUEUE and has_root):
        problem = f"queue {quoted(name)} is built in, and can't be deleted"
        yield Finding("metadata.name", problem, subject=about_queues(name))
    elif cluster.settings.queue_allocated_pods_check and (
        pods := amounts(request.obj.status.allocated).get("pods")
    ):
        problem = f"queue {quoted(name)} still has {show(pods)} pods"
        yield Finding("status.allocated.pods", problem, "let its work end first", subject=about_queues(name))


@rule("queue-delete-parent", ENFORCE, added=False, until={(1, 10): OFF}, reads=[QUEUES])
def has_children(request: Request[Queue], cluster: Cluster) -> Findings:
    """Deleting a queue with children.

    They would be left without a place in the tree. Delete or move them first.
    """
    name = request.obj.name
    if name != ROOT_QUEUE and (children := cluster.children(name)):
        names = [child.name for child in children]
        yield Finding(
            "metadata.name",
            f"queue {quoted(name)} has children ({listed(names)})",
            "delete or move them first",
            subject=about_queues(name, *names),
        )


@rule(
    "queue-delete-unfinished",
    ENFORCE,
    reads=[POD_GROUPS],
    consults=[JOBS],
    follows=[JOBS, NAMESPACES],
)
def has_unfinished_work(request: Request[Queue], cluster: Cluster) -> Findings:
    """Deleting a queue that has unfinished work.

    The controller terminates a Job whose queue is gone, and the scheduler passes over its PodGroups. Close
    the queue, and delete it once its work has ended. A suspended Job counts, since it can be resumed.
    """
    name = request.obj.name
    if name != DEFAULT_QUEUE and (unfinished := len(cluster.work_in(name))):
        yield Finding(
            "metadata.name",
            f"queue {quoted(name)} has {submissions(unfinished)}, which Volcano would terminate or never"
            " schedule",
            "close the queue instead, and delete it once that work has ended",
            subject=about_queues(name),
        )
