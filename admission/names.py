"""The names that we put into a cluster or read from it: our annotations, labels and Events."""

from enum import StrEnum
from typing import NamedTuple

OUR_ANNOTATIONS = "vc-admission/"
# On a Queue.
ALLOWED_NAMESPACES = f"{OUR_ANNOTATIONS}allowed-namespaces"
MAX_JOBS = f"{OUR_ANNOTATIONS}max-jobs"
MAX_RUNNING = f"{OUR_ANNOTATIONS}max-running-jobs"
MAX_RUNNING_PER_USER = f"{MAX_RUNNING}-per-user"
MAX_RUNNING_PER_NAMESPACE = f"{MAX_RUNNING}-per-namespace"
SCALE_UP = f"{OUR_ANNOTATIONS}scale-up"
SCALE_UP_TOLERATIONS = f"{OUR_ANNOTATIONS}scale-up-tolerations"
# On work: the user who submitted it.
SUBMITTED_BY = f"{OUR_ANNOTATIONS}submitted-by"
# On a Job that has yet to get its turn: since when. Its PodGroup names the other, a queue that doesn't exist.
HELD = f"{OUR_ANNOTATIONS}held"
PARKING_QUEUE = "vc-admission-held"
# On our webhook configurations.
TO_CLOSE = f"{OUR_ANNOTATIONS}close-once-answered"
STAGE = f"{OUR_ANNOTATIONS}stage"
# On a Job, to make the controller look at its JobFlow again.
WOKEN_AT = f"{OUR_ANNOTATIONS}woken-at"

LABEL_PREFIX = "vc-admission.volcano.sh/"
# The label that makes a pod a placeholder. Its value is the UID of the gang's PodGroup.
GANG_LABEL = f"{LABEL_PREFIX}placeholder-for"
# On the Event about a request for nodes: the seconds after which it is given up.
GIVE_UP_AFTER = f"{LABEL_PREFIX}give-up-after-seconds"
# The scheduling gate of a placeholder. Nobody lifts it, and the API server binds no pod that has one.
PLACEHOLDER_GATE = f"{LABEL_PREFIX}placeholder"
# The PodGroup that a placeholder names, so that Volcano passes it by. It is no valid name, so none has it.
PLACEHOLDER_GROUP = "vc-admission_placeholder"


MAX_EVENT_LENGTH = 1024
# The reason of the Event on an object for which the server has refused a controller's write.
REFUSED = "AdmissionRefused"


class Reason(StrEnum):
    """The reason of an Event that `scale-up` writes on a Job or a PodGroup."""

    REQUESTED = "NodesRequested"
    ARRIVED = "NodesArrived"
    GIVEN_UP = "NodesGivenUp"
    NOT_REQUESTED = "NodesNotRequested"
    NOT_NEEDED = "PlaceholdersNotNeeded"
    FAILED = "PlaceholderFailed"


class EventKey(NamedTuple):
    """The identity of an Event. Repeats with the same key raise one Event's count."""

    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    reason: str
    message: str
    type: str = "Warning"
    annotations: tuple[tuple[str, str], ...] = ()
