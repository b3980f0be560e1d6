"""The names by which others know the controller's pods and Events."""

from __future__ import annotations

from enum import StrEnum

LABEL_PREFIX = "vc-admission.volcano.sh/"
# The label that makes a pod ours. Its value is the UID of the gang's PodGroup.
GANG_LABEL = f"{LABEL_PREFIX}placeholder-for"
# No scheduler answers to this name, so a placeholder is never bound.
SCHEDULER_NAME = "vc-admission-placeholder"


class Reason(StrEnum):
    """The reason of an Event on a Job or a PodGroup."""

    REQUESTED = "NodesRequested"
    ARRIVED = "NodesArrived"
    GIVEN_UP = "NodesGivenUp"
    NOT_REQUESTED = "NodesNotRequested"
    NOT_NEEDED = "PlaceholdersNotNeeded"
    FAILED = "PlaceholderFailed"
