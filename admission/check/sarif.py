"""An outcome as a SARIF 2.1.0 log, which code scanning services show on the lines of a pull request."""

import json
import os
from pathlib import Path
from urllib.parse import quote

from admission.check.naming import API_SERVER
from admission.check.outcome import Outcome
from admission.check.output import described, summary
from admission.findings import printable
from admission.judge.catalog import RULES
from admission.judge.identity import Entry
from admission.kube.decoding import Json

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_API_SERVER_DOC = (
    "A kind, apiVersion or name that the API server refuses.\n\nWrite what the message asks for."
)


def as_sarif(outcome: Outcome) -> str:
    """Findings become results. Notes, the summary and unreadable inputs become the run's notifications."""
    indexes = {rule: index for index, rule in enumerate(sorted({entry.rule for entry in outcome.entries}))}
    notifications = [
        *(_remark("error", fault.message, fault.file, fault.line) for fault in outcome.faults),
        *(_remark("note", note) for note in (*outcome.notes, summary(outcome))),
    ]
    run = {
        "tool": {"driver": {"name": "vc-admission", "rules": [_rule(rule) for rule in indexes]}},
        "invocations": [
            {"executionSuccessful": not outcome.faults, "toolExecutionNotifications": notifications}
        ],
        "results": [_result(entry, indexes[entry.rule]) for entry in outcome.entries],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule_id: str) -> Json:
    finds, _, explanation = (_API_SERVER_DOC if rule_id == API_SERVER else RULES[rule_id].doc).partition(
        "\n\n"
    )
    help_text = {"text": explanation.replace("\n", " ")}
    return {
        "id": rule_id,
        "shortDescription": {"text": finds},
        "fullDescription": help_text,
        "help": help_text,
    }


def _result(entry: Entry, rule_index: int) -> Json:
    text = described(entry, with_object=True)
    level = "error" if entry.refuses else "warning"
    return {"ruleId": entry.rule, "ruleIndex": rule_index} | _remark(level, text, entry.file, entry.line)


def _remark(level: str, text: str, file: str = "", line: int = 0) -> Json:
    """The members that a result and a notification share."""
    # In a message, square brackets can make a link. Only `](` completes one.
    remark: Json = {"level": level, "message": {"text": printable(text).replace("](", "] (")}}
    if file:
        region = {"region": {"startLine": line}} if line else {}
        remark["locations"] = [{"physicalLocation": {"artifactLocation": {"uri": _uri(file)}} | region}]
    return remark


def _uri(file: str) -> str:
    """A relative reference for a file under the working folder, which services match with the repository."""
    path = Path(os.path.abspath(file))
    return (
        quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
        if Path.cwd() in path.parents
        else path.as_uri()
    )
