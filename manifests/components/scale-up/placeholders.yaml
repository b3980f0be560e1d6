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
      - UPDATE
      resources:
      - pods
      scope: '*'
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
  validations:
  - expression: >-
      has(object.spec.schedulingGates) && object.spec.schedulingGates.exists(gate, gate.name == 'vc-admission.volcano.sh/placeholder')
    message: >-
      this namespace takes only placeholder pods, which have a scheduling gate that is never lifted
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
