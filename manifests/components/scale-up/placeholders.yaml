# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: v1
kind: Namespace
metadata:
  name: vc-admission-placeholders
  labels:
    app.kubernetes.io/name: vc-admission
    pod-security.kubernetes.io/enforce: privileged
    vc-admission.volcano.sh/pods-mutate: disabled
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: vc-admission-scale-up
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: '*'
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
  validations:
  - expression: >-
      object.spec.schedulerName == 'vc-admission-placeholder' && !has(object.spec.nodeName)
    message: >-
      this namespace takes only placeholder pods, which name no node and no scheduler that runs
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: vc-admission-scale-up
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  policyName: vc-admission-scale-up
  validationActions:
  - Deny
  matchResources:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: vc-admission-placeholders
