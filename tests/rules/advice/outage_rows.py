"""The advice of the rules about routing by namespace."""

from tests.builders import WITH_HIERARCHY, cpus
from tests.rules.advice.rows import HERE, rows_for
from tests.rules.outage_examples import PARENT_DEFAULT, ROUTED, UNDER_DEFAULT

UNNAMED = cpus(1, queue="default")

ROWS = [
    rows_for("namespace-routing")(UNNAMED, "name the queue yourself", {HERE: "team"}, cluster=ROUTED),
    rows_for("job-leaf-queue")(UNNAMED, "name its queue yourself", {HERE: "team"}, cluster=PARENT_DEFAULT),
    rows_for("queue-parent-has-work")(
        UNDER_DEFAULT, "choose another parent", {HERE: "root"}, cluster=(*ROUTED, WITH_HIERARCHY)
    ),
]

# These only name a command that shows what a reply leaves out.
NEEDS_NO_ROW = [
    "`kubectl describe namespace` shows",
    "`kubectl get podgroups",
    "`vc-admission check --cluster` shows",
]
