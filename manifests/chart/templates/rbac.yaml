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
  {{- if ne .Values.certificate.source "cert-manager" }}
  # The server keeps its CA in its own two configurations.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ quote $name }}]
    verbs: [get, list, watch, update]
  {{- end }}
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
