# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: test
  path: /webhooks/4/name
  value: validate.pods.vc-admission.volcano.sh
- op: add
  path: /webhooks/4/matchConditions/-
  value:
    name: has-budget-or-own-queue
    expression: >-
      has(object.metadata.annotations) && ("volcano.sh/jdb-min-available" in object.metadata.annotations
      || "volcano.sh/jdb-max-unavailable" in object.metadata.annotations || ("scheduling.volcano.sh/queue-name"
      in object.metadata.annotations && (!("scheduling.k8s.io/group-name" in object.metadata.annotations)
      || object.metadata.annotations["scheduling.k8s.io/group-name"] == "")))
- op: test
  path: /webhooks/21/name
  value: own.validate.pods.vc-admission.volcano.sh
- op: add
  path: /webhooks/21/matchConditions/-
  value:
    name: has-budget-or-own-queue
    expression: >-
      has(object.metadata.annotations) && ("volcano.sh/jdb-min-available" in object.metadata.annotations
      || "volcano.sh/jdb-max-unavailable" in object.metadata.annotations || ("scheduling.volcano.sh/queue-name"
      in object.metadata.annotations && (!("scheduling.k8s.io/group-name" in object.metadata.annotations)
      || object.metadata.annotations["scheduling.k8s.io/group-name"] == "")))
