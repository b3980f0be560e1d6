"""Asking a real API server what it makes of a pod template."""


def dry_run(plane, template):
    obj = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "probe"}, "template": template}
    answer = plane.api.create(obj, dry_run=True)
    # Any other status is no verdict on the template.
    assert answer.status in (201, 400, 422), answer.message
    return answer
