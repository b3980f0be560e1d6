"""The object that a command line names."""

from collections.abc import Sequence

from admission.findings import quoted
from admission.kinds import JOB, JOB_FLOW, POD, POD_GROUP, ApiKind
from admission.kube import names


class TargetError(Exception):
    """The object can't be explained. The message is the one line that the user sees."""


def parse_target(words: Sequence[str]) -> tuple[ApiKind, str]:
    """The kind and the name in `KIND/NAME` or `KIND NAME`."""
    parts = "/".join(words).split("/")
    if len(parts) != 2 or not all(parts):
        raise TargetError(f"{quoted(' '.join(words))} is not one KIND/NAME, such as vcjob/train")
    word, name = parts
    kind = next((kind for kind in (JOB, POD_GROUP, POD, JOB_FLOW) if kind.is_spelled(word)), None)
    if kind is None:
        raise TargetError(
            f"can't explain the kind {quoted(word)}; use vcjob, podgroup, pod or jobflow, and for any other"
            " workload name one of its pods"
        )
    if not names.is_dns_subdomain(name):
        raise TargetError(f"the name {quoted(name)} must be {names.DNS_SUBDOMAIN}")
    return kind, name
