"""Matching of labels against a Kubernetes label selector."""

import re
from collections.abc import Mapping

from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.kube.model.meta import LabelSelectorRequirement
from admission.kube.objects import section

_TERM = re.compile(
    r"!\s*(?P<absent>[\w./-]+)"
    r"|(?P<key>[\w./-]+)(?:\s*(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)|\s+(?P<word>in|notin)\s*\((?P<values>[\w.,\s-]*)\))?",
    re.ASCII,
)


def matches(selector: LabelSelector, labels: Mapping[str, str]) -> bool:
    """Whether the labels meet every term of the selector. An empty selector matches any labels."""
    return selector.match_labels.items() <= labels.items() and all(
        _meets(requirement, labels) for requirement in selector.match_expressions
    )


def selects(selector: LabelSelector, obj: Json) -> bool:
    """Whether a whole object has the labels that the selector asks for."""
    return matches(selector, section(section(obj, "metadata"), "labels"))


def _meets(requirement: LabelSelectorRequirement, labels: Mapping[str, str]) -> bool:
    value = labels.get(requirement.key)
    match requirement.operator:
        case "In":
            return value in requirement.values
        case "NotIn":
            return value not in requirement.values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
    return False


def parse(text: str) -> LabelSelector | None:
    """The selector as kubectl's `-l` takes it, such as `a=b,c notin (d,e),!f`. None if it is not one."""
    requirements = []
    for term in re.split(r",(?![^()]*\))", text) if text.strip() else ():
        if (found := _TERM.fullmatch(term.strip())) is None:
            return None
        if found["absent"] or not (found["sign"] or found["word"]):
            operator, values = "DoesNotExist" if found["absent"] else "Exists", []
        elif found["sign"]:
            operator, values = "NotIn" if found["sign"] == "!=" else "In", [found["value"]]
        else:
            operator, values = "In" if found["word"] == "in" else "NotIn", found["values"].split(",")
        key = found["absent"] or found["key"]
        requirements.append(LabelSelectorRequirement(key, operator, tuple(value.strip() for value in values)))
    return LabelSelector(match_expressions=tuple(requirements))
