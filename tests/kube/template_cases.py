"""The table in template_cases.yaml, as whole templates."""

from pathlib import Path

import msgspec
import pytest
import yaml

from admission.kube.model import PodTemplate
from admission.kube.template import template_findings
from loadtests import objects


def findings_in(template):
    return list(template_findings(msgspec.json.decode(msgspec.json.encode(template), type=PodTemplate)))


def _template(case):
    spec = {"containers": [objects.container(**case.get("container", {}))], **case.get("spec", {})}
    if "volume" in case:
        spec["volumes"] = [{"name": "data", **case["volume"]}]
    return {"metadata": case.get("metadata", {}), "spec": spec}


each_case = pytest.mark.parametrize(
    ("template", "says", "warns"),
    [
        pytest.param(_template(case), case.get("says", []), case.get("warns", []), id=f"{topic}-{index}")
        for topic, cases in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text()).items()
        for index, case in enumerate(cases)
    ],
)
