{{- $name := include "vc-admission.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "clusterScoped" true) | nindent 2 }}
rules:
  {{- range .Files.Get "files/watched.yaml" | fromYamlArray }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To make a JobFlow go on after an outage.
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [create, patch]
  # To free the work that is still held when the dispatcher has been turned off.
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [patch]
  # To see that the object which a review names is stored, before it gets an Event.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get]
  - apiGroups: [batch, batch.volcano.sh]
    resources: [jobs, cronjobs]
    verbs: [get]
  - apiGroups: [scheduling.volcano.sh, flow.volcano.sh, topology.volcano.sh]
    resources: [queues, podgroups, jobflows, jobtemplates, hypernodes]
    verbs: [get]
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs]
    verbs: [get]
  - apiGroups: [ray.io, sparkoperator.k8s.io]
    resources: [rayclusters, rayjobs, sparkapplications]
    verbs: [get]
  # The server keeps its CA in its own two configurations, and closes their hooks after an install.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ quote $name }}]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "clusterScoped" true) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "namespace" .Values.volcanoNamespace) | nindent 2 }}
rules:
  # RBAC allows a list by name when it has a metadata.name field selector, as the server's has.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote .Values.schedulerConfigMap }}]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "namespace" .Values.volcanoNamespace) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}}
