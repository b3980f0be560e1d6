{{- /* The server reloads these files, so their names are fixed and an edit restarts no pod. */ -}}
{{- if .Values.policy }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "suffix" "-policy") | nindent 2 }}
data:
  policy.yaml: |
    {{- include "vc-admission.policy" . | nindent 4 }}
{{- end }}
{{- if include "vc-admission.mutatesPods" . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
data:
  admission.conf: |
    {{- dict "resourceGroups" (.Values.resourceGroups | default list) | toYaml | nindent 4 }}
{{- end }}
{{- with .Values.clientCA }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vc-admission.metadata" (dict "root" $ "suffix" "-client-ca") | nindent 2 }}
data:
  ca.crt: {{ quote . }}
{{- end }}
