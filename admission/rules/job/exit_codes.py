"""The rule for the action of a lifecycle policy on an exit code, which Volcano admits unread."""

from admission.cluster import Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings
from admission.rules.job.policies import events_and_actions, policy_lists
from admission.volcano.job import Job


@rule("job-exit-code-action", WARN)
def exit_code_action(request: Request[Job], cluster: Cluster) -> Findings:
    """An internal or unknown action on an exitCode policy.

    Volcano admits it, and the policy then does nothing. Use one of the actions that the message lists.
    """
    _, actions = events_and_actions(cluster.settings.volcano)
    for path, entries, _ in policy_lists(request.obj.spec):
        for index, policy in enumerate(entries):
            if (
                policy.exit_code
                and not (policy.event or policy.events)
                and not actions.accepts(policy.action)
            ):
                problem = f"{actions.none_of(policy.action)}, so this policy does nothing"
                yield Finding(f"{path}[{index}].action", problem)
