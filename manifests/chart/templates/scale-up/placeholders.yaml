{{- if .Values.scaleUp.enabled -}}
{{- $name := include "vc-admission.name" . -}}
{{- $metadata := include "vc-admission.metadata" (dict "root" . "suffix" "-scale-up" "clusterScoped" true) -}}
{{- /*
Uninstalling deletes this namespace with the placeholders in it, so no value can name another. Only the level
`privileged` allows a placeholder its member's host ports. The policy below keeps such a pod from running.
*/ -}}
{{- $labels := dict "pod-security.kubernetes.io/enforce" "privileged" "vc-admission.volcano.sh/pods-mutate" "disabled" -}}
apiVersion: v1
kind: Namespace
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "suffix" "-placeholders" "clusterScoped" true "labels" $labels) | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- $metadata | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods], scope: "*"}
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
  validations:
    - expression: >-
        has(object.spec.schedulingGates)
        && object.spec.schedulingGates.exists(gate, gate.name == 'vc-admission.volcano.sh/placeholder')
      message: this namespace takes only placeholder pods, which have a scheduling gate that is never lifted
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- $metadata | nindent 2 }}
spec:
  policyName: {{ $name }}-scale-up
  validationActions: [Deny]
  matchResources:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ $name }}-placeholders
{{- end }}
