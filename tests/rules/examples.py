"""The form of a rule's examples. The tables are in the files beside this one."""

from dataclasses import dataclass, field

from tests.builders import BUILT_IN

# In place of a path, for a rule that only `audit` and `check` run, on a stored object.
AUDIT = "audit"


@dataclass(frozen=True)
class Example:
    rule: str
    path: str
    obj: dict | None
    # The start of each finding that the rule must report, in order. Empty for an example that passes.
    finds: tuple[str, ...]
    old: dict | None = None
    cluster: tuple = ()
    settings: dict = field(default_factory=dict)
    user: str = "admin"
    # Whether the findings stay warnings when the rule is enforced.
    advisory: bool = False

    @property
    def objects(self):
        return (*BUILT_IN, *self.cluster)


def examples_for(rule, path, **shared):
    """Gives a builder: `example(obj, "start of a finding", ..., old=..., cluster=...)`."""

    def example(obj, *finds, **details):
        return Example(rule, obj=obj, finds=finds, **({"path": path} | shared | details))

    return example
