"""Every rule: its stable ID, its default mode and what it finds. `webhooks.py` says where each one runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from admission.modes import Mode
from admission.versions import OLDER_MODES, Version

OFF, WARN, ENFORCE = Mode.OFF, Mode.WARN, Mode.ENFORCE

# For rules about a passing state, which is no ground for a refusal.
_NO_ENFORCE = (OFF, WARN)
# Decoding reports under this ID, and no rule can run without it.
FIELD_TYPES = "field-types"


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    mode: Mode
    finds: str
    # Whether it goes beyond what Volcano's own webhook checks.
    added: bool = False
    allowed_modes: tuple[Mode, ...] = tuple(Mode)


def _added(id: str, mode: Mode, finds: str, allowed_modes: tuple[Mode, ...] = tuple(Mode)) -> Rule:
    return Rule(id, mode, finds, added=True, allowed_modes=allowed_modes)


_RULES = (
    Rule(FIELD_TYPES, ENFORCE, "A field of the wrong type", allowed_modes=(ENFORCE,)),
    Rule("job-names", ENFORCE, "No task, two tasks with one name, or a name that pods can't carry"),
    Rule(
        "job-counts",
        ENFORCE,
        "A negative count, a minimum above its replicas, or partitions that don't add up",
    ),
    Rule(
        "job-policies", ENFORCE, "A lifecycle policy that is incomplete, unknown or repeated; a bad duration"
    ),
    Rule("job-plugins", ENFORCE, "An unknown plugin, or mpi without its master task"),
    Rule("job-mpi-worker", OFF, "mpi without its worker task"),
    Rule("job-volumes", ENFORCE, "A volume without one claim and a mount path of its own"),
    Rule("job-dependencies", ENFORCE, "A dependsOn that names no task, or forms a cycle"),
    Rule("job-topology-policy", ENFORCE, "A topologyPolicy on containers without whole CPUs"),
    Rule("job-pod-template", ENFORCE, "A task's template that Kubernetes would refuse"),
    Rule("job-queue-open", ENFORCE, "A queue that is missing or not open"),
    Rule("job-leaf-queue", ENFORCE, "A Job for root, or for a queue with children"),
    Rule(
        "job-immutable", ENFORCE, "An update to more than the replicas, the minimums and the priority class"
    ),
    _added("job-derived-names", ENFORCE, "A Service, volume or host name that Kubernetes will refuse"),
    _added("job-plugin-fatal", ENFORCE, "Plugin settings that are sure to end the Job"),
    _added("job-plugin-arguments", WARN, "Plugin arguments that the controller will drop or misread"),
    _added("job-zero-replaced", WARN, "An explicit maxRetry or minAvailable of 0 that defaulting changes"),
    _added("job-cannot-finish", WARN, "A minSuccess above the total, or a gang that dependsOn holds back"),
    _added("job-exit-code-action", WARN, "An internal or unknown action on an exitCode policy"),
    _added("job-update-loss", ENFORCE, "An update that drops a minimum, maxRetry or the name of a claim"),
    _added("job-partial-gang", WARN, "A scale-up that turns a whole gang into a partial one"),
    _added("job-damaged", WARN, "A stored Job that has lost a minimum or its claim", _NO_ENFORCE),
    Rule("podgroup-queue-open", ENFORCE, "A queue that is missing or not open"),
    Rule("podgroup-topology", ENFORCE, "A networkTopology with both tier fields"),
    _added("podgroup-leaf-queue", WARN, "A PodGroup for root, or for a queue with children"),
    Rule("queue-weight", ENFORCE, "A weight below 1"),
    Rule("queue-quantities", ENFORCE, "A quantity that is unreadable, negative, or a fraction of a device"),
    Rule("queue-resource-order", ENFORCE, "A guarantee above deserved, or deserved above capability"),
    Rule(
        "queue-hierarchy", ENFORCE, "Hierarchy annotations that don't match, or a path above another queue's"
    ),
    Rule("queue-parent", ENFORCE, "A parent that is missing, busy with pods, or too deep"),
    Rule("queue-nested-capability", ENFORCE, "A capability above an ancestor's, or below a descendant's"),
    Rule(
        "queue-children-sums", ENFORCE, "Children that together exceed their parent's guarantee or deserved"
    ),
    Rule("queue-root-protection", ENFORCE, "A change to root's resources"),
    Rule("queue-delete", ENFORCE, "Deleting default, root or, if that check is on, a queue with pods"),
    Rule("queue-delete-parent", ENFORCE, "Deleting a queue with children"),
    _added(
        "queue-tree-stops-scheduler",
        ENFORCE,
        "A badly nested tree of Queues, on Volcano 1.11 to 1.13 with enableHierarchy",
    ),
    _added("queue-cycle", ENFORCE, "A new parent that is the queue's own descendant"),
    _added("queue-subtree-depth", WARN, "A move that puts descendants past the depth limit"),
    _added("queue-update-loss", ENFORCE, "An update that undoes an annotation which Volcano relies on"),
    _added("queue-delete-unfinished", WARN, "Deleting a queue that has unfinished work"),
    Rule("pod-budget", ENFORCE, "Bad disruption-budget annotations on a pod that names no PodGroup"),
    Rule("pod-budget-in-group", ENFORCE, "Bad disruption-budget annotations on a pod that names a PodGroup"),
    _added("pod-group-exists", OFF, "A pod that names a PodGroup that doesn't exist"),
    _added("pod-queue-open", WARN, "A pod whose queue is missing or not open"),
    _added("fits-queue", WARN, "A smallest gang above its queue's own or inherited capability"),
    _added("fits-quota", WARN, "A smallest gang above a ResourceQuota, or without a value that one demands"),
    _added(
        "quota-headroom", WARN, "Work that fits a quota, but not beside what is used and waiting", _NO_ENFORCE
    ),
    _added("fits-cluster", WARN, "A smallest gang above --root-capacity"),
    _added(
        "gang-needs-scale-up", WARN, "A gang above today's nodes that no autoscaler will see", _NO_ENFORCE
    ),
    _added(
        "queue-root-capability", WARN, "A root capability that leaves a resource out, or a child above it"
    ),
    _added("queue-access", ENFORCE, "Work from a namespace that the Queue's allowed-namespaces doesn't list"),
    _added("queue-max-jobs", ENFORCE, "Work for a Queue that has reached its max-jobs"),
    Rule("cronjob-schedule", ENFORCE, "A schedule or time zone that can't be read"),
    Rule("cronjob-name", ENFORCE, "A name too long for the Jobs that are named after it"),
    _added("cronjob-template", ENFORCE, "A job template that would be refused at every firing"),
    Rule("jobflow-dependencies", ENFORCE, "A dependsOn that names no flow, or forms a cycle"),
    _added("jobflow-duplicate-name", WARN, "Two flows with one name, which keep the JobFlow from succeeding"),
    Rule("hypernode-members", ENFORCE, "No member, or a pattern that is not RE2"),
)
RULES = {rule.id: rule for rule in _RULES}


def modes_for(version: Version, overrides: Mapping[str, Mode] = {}) -> dict[str, Mode]:
    """Each rule's mode: the override, else the default on that version of Volcano."""
    defaults = {
        rule.id: next((mode for last, mode in OLDER_MODES.get(rule.id, ()) if version <= last), rule.mode)
        for rule in _RULES
    }
    return defaults | dict(overrides)
