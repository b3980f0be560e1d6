"""Checks of labels, annotations and label selectors."""

from collections.abc import Mapping, Sequence

from admission.findings import Finding, Findings, Wording, key_path, listed
from admission.kube import names
from admission.kube.checks.messages import bad_name, not_among
from admission.kube.model import LabelSelector
from admission.kube.model.meta import LabelSelectorRequirement
from admission.kube.model.scheduling import NodeSelectorRequirement

_MAX_ANNOTATION_BYTES = 256 * 1024
SET_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


def label_findings(labels: Mapping[str, str], path: str) -> Findings:
    for key, value in labels.items():
        if not names.is_qualified_name(key):
            yield bad_name(key_path(path, key), key, names.QUALIFIED_NAME)
        if not names.is_label_value(value):
            yield bad_name(key_path(path, key), value, names.LABEL_VALUE)


def annotation_findings(annotations: Mapping[str, str], path: str) -> Findings:
    size = 0
    for key, value in annotations.items():
        if not names.is_annotation_key(key):
            yield bad_name(key_path(path, key), key, names.QUALIFIED_NAME)
        size += len(key) + len(value.encode())
    if size > _MAX_ANNOTATION_BYTES:
        yield Finding(path, f"hold {size} bytes", f"keep them within {_MAX_ANNOTATION_BYTES}")


def selector_findings(selector: LabelSelector) -> Findings:
    if selector.match_labels:
        yield from label_findings(selector.match_labels, "matchLabels")
    for i, expression in enumerate(selector.match_expressions):
        yield from expression_findings(expression, i, SET_OPERATORS)
        for j, value in enumerate(expression.values):
            if not names.is_label_value(value):
                yield bad_name(f"matchExpressions[{i}].values[{j}]", value, names.LABEL_VALUE)


def expression_findings(
    expression: LabelSelectorRequirement | NodeSelectorRequirement, index: int, operators: Sequence[str]
) -> Findings:
    """The problems of the key, the operator and the number of values in `matchExpressions[index]`."""
    if not names.is_qualified_name(expression.key):
        yield bad_name(f"matchExpressions[{index}].key", expression.key, names.QUALIFIED_NAME)
    if expression.operator not in operators:
        yield not_among(f"matchExpressions[{index}].operator", expression.operator, operators)
    elif problem := values_problem(expression.operator, expression.values):
        yield Finding(f"matchExpressions[{index}].values", *problem)


def values_problem(operator: str, values: Sequence[str]) -> Wording | None:
    """The wording for a wrong number of values with this selector operator, or None if it is right."""
    if operator in ("In", "NotIn"):
        return None if values else ("is empty", f"{operator} needs at least one value")
    if operator in ("Gt", "Lt"):
        return None if len(values) == 1 else (f"has {len(values)} values", f"{operator} needs exactly one")
    return (f"has {listed(values)}, but {operator} takes no values", "remove them") if values else None
