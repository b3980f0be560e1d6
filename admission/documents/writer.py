"""Writes objects and reports as JSON, or as YAML that kubectl reads back unchanged."""

import json
from collections.abc import Sequence

import orjson
import yaml

from admission.documents import scalars


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _string(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # PyYAML would leave `y` and `1e3` bare, which kubectl takes for true and 1000.
    style = None if isinstance(scalars.plain(text), str) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _string)


def as_yaml(objects: Sequence[object]) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, explicit_start=True).removesuffix("\n")


def in_format(report: str, output: str) -> str:
    """A report in JSON, as YAML if that is the `output` which was asked for."""
    return as_yaml([json.loads(report)]) if output == "yaml" else report


def as_report(report: object, output: str) -> str:
    """A command's report as indented JSON, or as YAML if that is the `output`."""
    return in_format(orjson.dumps(report, option=orjson.OPT_INDENT_2).decode(), output)
