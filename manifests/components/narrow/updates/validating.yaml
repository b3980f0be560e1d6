# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: test
  path: /webhooks/0/name
  value: validate.jobs.vc-admission.volcano.sh
- op: add
  path: /webhooks/0/matchConditions/-
  value:
    name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
- op: test
  path: /webhooks/3/name
  value: validate.queues.vc-admission.volcano.sh
- op: add
  path: /webhooks/3/matchConditions/-
  value:
    name: spec-or-annotations-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
      || (has(object.metadata.annotations) ? !has(oldObject.metadata.annotations) || object.metadata.annotations
      != oldObject.metadata.annotations : has(oldObject.metadata.annotations))
- op: test
  path: /webhooks/5/name
  value: validate.cronjobs.vc-admission.volcano.sh
- op: add
  path: /webhooks/5/matchConditions
  value:
  - name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
- op: test
  path: /webhooks/6/name
  value: validate.jobflows.vc-admission.volcano.sh
- op: add
  path: /webhooks/6/matchConditions
  value:
  - name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
- op: test
  path: /webhooks/7/name
  value: validate.hypernodes.vc-admission.volcano.sh
- op: add
  path: /webhooks/7/matchConditions
  value:
  - name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
- op: test
  path: /webhooks/8/name
  value: validate.jobtemplates.vc-admission.volcano.sh
- op: add
  path: /webhooks/8/matchConditions
  value:
  - name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
- op: test
  path: /webhooks/17/name
  value: own.validate.jobs.vc-admission.volcano.sh
- op: add
  path: /webhooks/17/matchConditions/-
  value:
    name: spec-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
- op: test
  path: /webhooks/20/name
  value: own.validate.queues.vc-admission.volcano.sh
- op: add
  path: /webhooks/20/matchConditions/-
  value:
    name: spec-or-annotations-may-change
    expression: >-
      request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
      || (has(object.metadata.annotations) ? !has(oldObject.metadata.annotations) || object.metadata.annotations
      != oldObject.metadata.annotations : has(oldObject.metadata.annotations))
