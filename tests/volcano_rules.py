"""The flags with which our server refuses only what Volcano's webhook does."""

from admission.judge.catalog import RULES
from admission.settings import Mode

ONLY_VOLCANOS_RULES = [
    f"--rule={rule.id}=warn"
    for rule in RULES.values()
    if rule.added and rule.mode is Mode.ENFORCE and rule.id != "queue-cycle"
]
