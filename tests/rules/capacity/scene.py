"""Setting a scene on a real API server, and reading our answers from its."""

from loadtests.sandbox.processes import wait_for


def put_quota(api, quota):
    """No quota controller runs in a sandbox, so the status is written too."""
    api.create(quota).checked()
    api.patch(quota, {"status": quota["status"]}, "status").checked()


def said(answer, rule):
    """The rule's warnings, one a line."""
    return "\n".join(warning for warning in answer.warnings if warning.endswith(f"[{rule}]"))


def await_warning(api, obj, rule, text=""):
    """Dry-run the object until the server's caches have caught up with the scene."""

    def warning():
        found = said(api.create(obj, dry_run=True), rule)
        return text in found and found

    return wait_for(warning, f"a warning of {rule} with {text!r}", 30)
