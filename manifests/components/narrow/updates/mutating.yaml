# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: test
  path: /webhooks/0/name
  value: mutate.jobs.vc-admission.volcano.sh
- op: add
  path: /webhooks/0/matchConditions/-
  value:
    name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
      || ["vc-admission/submitted-by", "vc-admission/held"].exists(key, (has(object.metadata.annotations)
      && key in object.metadata.annotations ? "=" + object.metadata.annotations[key] : "") != (has(oldObject.metadata.annotations)
      && key in oldObject.metadata.annotations ? "=" + oldObject.metadata.annotations[key] : ""))
- op: test
  path: /webhooks/2/name
  value: mutate.queues.vc-admission.volcano.sh
- op: add
  path: /webhooks/2/matchConditions/-
  value:
    name: spec-or-annotations-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
      || (has(object.metadata.annotations) ? !has(oldObject.metadata.annotations) || object.metadata.annotations
      != oldObject.metadata.annotations : has(oldObject.metadata.annotations))
- op: test
  path: /webhooks/5/name
  value: own.mutate.jobs.vc-admission.volcano.sh
- op: add
  path: /webhooks/5/matchConditions/-
  value:
    name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
      || ["vc-admission/submitted-by", "vc-admission/held"].exists(key, (has(object.metadata.annotations)
      && key in object.metadata.annotations ? "=" + object.metadata.annotations[key] : "") != (has(oldObject.metadata.annotations)
      && key in oldObject.metadata.annotations ? "=" + oldObject.metadata.annotations[key] : ""))
- op: test
  path: /webhooks/7/name
  value: own.mutate.queues.vc-admission.volcano.sh
- op: add
  path: /webhooks/7/matchConditions/-
  value:
    name: spec-or-annotations-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
      || (has(object.metadata.annotations) ? !has(oldObject.metadata.annotations) || object.metadata.annotations
      != oldObject.metadata.annotations : has(oldObject.metadata.annotations))
