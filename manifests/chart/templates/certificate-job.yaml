{{- /*
Runs `vc-admission certs` before the server starts. The Secret is not one of the release's objects, so no
upgrade, rollback or uninstall replaces or deletes the certificate that pods are serving.
*/ -}}
{{- if eq .Values.certificate.source "generated" }}
{{- $name := include "vc-admission.name" . }}
{{- $secret := include "vc-admission.secretName" . }}
{{- $metadata := include "vc-admission.metadata" (dict "root" . "suffix" "-certs") }}
{{- /* Taking the hooks off has to work when no pod can start, so that upgrade doesn't wait for a Job. */}}
{{- $annotations := dict
  "helm.sh/hook" (eq .Values.hooks.stage "none" | ternary "pre-install" "pre-install,pre-upgrade")
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- /* Argo CD runs a pre-install hook before every sync. */}}
{{- if eq .Values.hooks.stage "none" }}{{ $_ := set $annotations "argocd.argoproj.io/hook" "Skip" }}{{ end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ toJson $annotations }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ toJson $annotations }}
rules:
  # RBAC can't limit a create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $secret }}]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ toJson $annotations }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-certs}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}-certs, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $annotations | toJson }}
spec:
  backoffLimit: 3
  template:
    metadata:
      {{- include "vc-admission.podMetadata" (dict "root" . "app" "-certs") | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}-certs
      restartPolicy: Never
      {{- include "vc-admission.podSpec" . | nindent 6 }}
      containers:
        - name: certs
          {{- include "vc-admission.container" . | nindent 10 }}
          args:
            - certs
            - --service={{ $name }}
            - --namespace={{ .Release.Namespace }}
            - --secret={{ $secret }}
          resources: {{ .Values.resources | default dict | toJson }}
{{- end }}
