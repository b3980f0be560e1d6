"""What the source's layout promises, beyond the contracts of import-linter."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_public_types_share_a_name():
    files_of = defaultdict(list)
    for package in ("admission", "certs", "informers"):
        for file in (ROOT / package).rglob("*.py"):
            for node in ast.parse(file.read_text()).body:
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    files_of[node.name].append(file)
    assert "Finding" in files_of
    assert {name: files for name, files in files_of.items() if len(files) > 1} == {}
