{{- if .Values.scaleUp.enabled -}}
{{- $name := include "vc-admission.name" . -}}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" (print $name "-scale-up") "namespace" .Release.Namespace) -}}
{{- $inCluster := dict "root" . "suffix" "-scale-up" "clusterScoped" true -}}
{{- $besideVolcano := dict "root" . "suffix" "-scale-up" "namespace" .Values.volcanoNamespace -}}
{{- $besidePlaceholders := dict "root" . "suffix" "-placeholders" "namespace" (print $name "-placeholders") -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "suffix" "-scale-up") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "vc-admission.metadata" $inCluster | nindent 2 }}
rules:
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues, podgroups]
    verbs: [list, watch]
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, resourcequotas, limitranges, persistentvolumeclaims, serviceaccounts]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "vc-admission.metadata" $inCluster | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-scale-up}
subjects: {{ toJson $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "vc-admission.metadata" $besideVolcano | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote .Values.schedulerConfigMap }}]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "vc-admission.metadata" $besideVolcano | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-scale-up}
subjects: {{ toJson $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "vc-admission.metadata" $besidePlaceholders | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete, deletecollection]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "vc-admission.metadata" $besidePlaceholders | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-placeholders}
subjects: {{ toJson $subjects }}
{{- end }}
