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
  # The templates of work whose PodGroup comes before its pods. A kind is watched once a waiting gang has it.
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs]
    verbs: [list, watch]
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs]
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
  # The leader's Lease, and the ConfigMap with the time at which each gang is given up.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "vc-admission.metadata" $besidePlaceholders | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-placeholders}
subjects: {{ toJson $subjects }}
{{- end }}
