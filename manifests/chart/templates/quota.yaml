{{- if .Values.priorityClassQuota -}}
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
spec:
  # It only has to exist. It also counts the namespace's other pods of this class, so it is far above need.
  hard: {pods: 1k}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
