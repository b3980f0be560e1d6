# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: test
  path: /webhooks/4/name
  value: validate.pods.vc-admission.volcano.sh
- op: remove
  path: /webhooks/4/rules
- op: test
  path: /webhooks/21/name
  value: own.validate.pods.vc-admission.volcano.sh
- op: remove
  path: /webhooks/21/rules
