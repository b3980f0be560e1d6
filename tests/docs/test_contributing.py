"""The contributors' guide, followed to the letter in a copy of the project."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_a_rule_takes_one_source_file_and_one_test(tmp_path):
    for folder in ("admission", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    steps = re.findall(r"^\d\. .*?`(\S+\.py)`.*?```python\n(.*?)```", guide, re.MULTILINE | re.DOTALL)
    assert [Path(file).parts[0] for file, _ in steps] == ["admission", "tests"]
    for file, code in steps:
        with (tmp_path / file).open("a") as source:
            source.write(textwrap.dedent(code))

    tests = ("tests/rules/test_examples.py", "tests/rules/advice/test_followed.py")
    command = [sys.executable, "-m", "pytest", "-v", *tests, "-k", "job-retry-limit or every"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert len(re.findall(r"job-retry-limit.* PASSED", done.stdout)) >= 3
