"""Gathers the tables of every `*_examples.py` and `*_rows.py` under this folder."""

from importlib import import_module
from pathlib import Path

_HERE = Path(__file__).parent
_MODULES = [
    import_module(".".join(("tests", "rules", *file.relative_to(_HERE).with_suffix("").parts)))
    for file in sorted([*_HERE.rglob("*_examples.py"), *_HERE.rglob("*_rows.py")])
    if not file.name.startswith("test_")
]


def collected(table):
    """The entries of every table with this name, such as EXAMPLES or ROWS."""
    return [entry for module in _MODULES for entry in getattr(module, table, ())]
