{{- if .Values.dispatch.enabled -}}
{{- $name := include "vc-admission.name" . -}}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" (print $name "-dispatch") "namespace" .Release.Namespace) -}}
{{- $inCluster := include "vc-admission.metadata" (dict "root" . "suffix" "-dispatch" "clusterScoped" true) -}}
{{- $inNamespace := include "vc-admission.metadata" (dict "root" . "suffix" "-dispatch") -}}
{{- $ofServer := include "vc-admission.metadata" (dict "root" . "suffix" "-holding" "clusterScoped" true) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $inNamespace | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $inCluster | nindent 2 }}
rules:
  {{- include "vc-admission.releaseRules" . | nindent 2 }}
  - apiGroups: [""]
    resources: [pods, resourcequotas, limitranges]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io, scheduling.k8s.io]
    resources: [runtimeclasses, priorityclasses]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- $inCluster | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-dispatch}
subjects: {{ toJson $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $inNamespace | nindent 2 }}
rules:
  # RBAC can't limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vc-admission-dispatch]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $inNamespace | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-dispatch}
subjects: {{ toJson $subjects }}
---
# The server parks no PodGroup while Volcano's own hook, which would refuse it, is registered.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $ofServer | nindent 2 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [volcano-admission-service-podgroups-validate]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- $ofServer | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-holding}
subjects:
  - {kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
