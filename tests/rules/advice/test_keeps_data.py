"""No advice of ours destroys data without saying so. Deleting a Job deletes the claims that it made."""

import ast
import re
from pathlib import Path

import admission

SOURCE = Path(admission.__file__).parent
# Advice to delete something, unless it says what goes with it.
DELETES = re.compile(r"\b(?:delete|Delete) (?!a Queue|a queue)\w+")
# Advice to delete a Queue, or a pod that has not started. Neither holds data.
HARMLESS = ("elete or move them", "delete it once", "before you delete it")


def texts_of(file):
    """The strings of each function or constant in a file, joined. A rule's docstring is printed too."""
    for top in ast.parse(file.read_text()).body:
        if not isinstance(top, ast.Expr):
            strings = (
                n.value for n in ast.walk(top) if isinstance(n, ast.Constant) and isinstance(n.value, str)
            )
            yield " ".join(" ".join(strings).split())


def test_each_way_out_that_deletes_work_says_that_its_claims_go_too():
    files = [file for folder in ("rules", "check", "server") for file in (SOURCE / folder).rglob("*.py")]
    deleting = [(file.name, text) for file in files for text in texts_of(file) if DELETES.search(text)]
    assert len(deleting) > 3
    silent = [
        each for each in deleting if "claims" not in each[1] and not any(q in each[1] for q in HARMLESS)
    ]
    assert silent == []
