{{- /*
Frees the held work after an uninstall. By then the hooks are gone, so nothing is parked any more. When only
the dispatcher is turned off, the server frees it.
*/ -}}
{{- if .Values.dispatch.enabled }}
{{- $name := print (include "vc-admission.name" .) "-release" }}
{{- $inCluster := include "vc-admission.metadata" (dict "root" . "suffix" "-release" "clusterScoped" true) }}
{{- $inNamespace := include "vc-admission.metadata" (dict "root" . "suffix" "-release") }}
{{- $annotations := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $inNamespace | nindent 2 }}
  annotations: {{ toJson $annotations }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $inCluster | nindent 2 }}
  annotations: {{ toJson $annotations }}
rules:
  {{- include "vc-admission.releaseRules" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- $inCluster | nindent 2 }}
  annotations: {{ toJson $annotations }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- $inNamespace | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $annotations | toJson }}
spec:
  backoffLimit: 3
  template:
    metadata:
      {{- include "vc-admission.podMetadata" (dict "root" . "app" "-release") | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      {{- include "vc-admission.podSpec" . | nindent 6 }}
      containers:
        - name: release
          {{- include "vc-admission.container" . | nindent 10 }}
          args:
            - dispatch
            - --release-all
            {{- with include "vc-admission.dispatchFlags" . | trim }}{{ . | nindent 12 }}{{ end }}
          resources: {{ .Values.dispatch.resources | default dict | toJson }}
{{- end }}
