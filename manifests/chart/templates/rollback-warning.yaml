{{- /*
Helm prints no notes after a rollback, but it does print the API server's warnings. So a revision that doesn't
fail closed has a hook object that draws one: an obsolete annotation is quoted with its container's name.
*/ -}}
{{- $states := dict "open" "fail-open" "none" "are-off" -}}
{{- with .Values.shadow | ternary "enforce-nothing" (get $states .Values.hooks.stage) }}
apiVersion: v1
kind: PodTemplate
metadata:
  {{- include "vc-admission.metadata" (dict "root" $ "suffix" "-rollback") | nindent 2 }}
  annotations:
    helm.sh/hook: post-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
template:
  metadata:
    annotations:
      container.seccomp.security.alpha.kubernetes.io/after-this-rollback-the-hooks-{{ . }}: runtime/default
  spec:
    {{- include "vc-admission.podSpec" $ | nindent 4 }}
    containers:
      # It never runs.
      - name: after-this-rollback-the-hooks-{{ . }}
        {{- include "vc-admission.container" $ | nindent 8 }}
{{- end }}
