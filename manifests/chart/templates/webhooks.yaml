{{- /* Every hook is always there, if need be with no rules, so that no upgrade or rollback has to remove one. */ -}}
{{- $added := dict "resourceGroups" (include "vc-admission.mutatesPods" .) }}
{{- range $operator, $isOn := .Values.operators }}
{{- $_ := set $added (print "operators." $operator) $isOn }}
{{- end }}
{{- $isNeeded := dict "validate-pods" (include "vc-admission.validatesPods" .) }}
{{- $startsOpen := include "vc-admission.startsOpen" . }}
{{- range $kind := list "Mutating" "Validating" }}
{{- $hooks := list }}
{{- $twins := list }}
{{- $toClose := list }}
{{- range $.Files.Get "files/hooks.yaml" | fromYamlArray }}
{{- if eq (hasSuffix "/mutate" .path) (eq $kind "Mutating") }}
{{- $isOn := dig .name "enabled" (or (and (not .addedBy) (dig .name true $isNeeded)) (get $added (toString .addedBy))) ($.Values.hooks.overrides | default dict) }}
{{- $hook := dict "root" $ "hook" . "isOn" $isOn "startsOpen" $startsOpen "isTwin" false }}
{{- $hooks = append $hooks $hook }}
{{- if .twin }}{{ $twins = append $twins (dict "root" $ "hook" . "isOn" $isOn "isTwin" true) }}{{ end }}
{{- if include "vc-admission.failsClosed" $hook }}{{ $toClose = append $toClose (include "vc-admission.hookName" $hook) }}{{ end }}
{{- end }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "vc-admission.metadata" (dict "root" $ "clusterScoped" true) | nindent 2 }}
  annotations:
    # Without this, AKS edits every namespaceSelector, and Helm 4's next upgrade conflicts with that.
    admissions.enforcer/disabled: "true"
    vc-admission/stage: {{ $.Values.hooks.stage }}
    {{- if $startsOpen }}
    vc-admission/close-once-answered: {{ join "," $toClose | quote }}
    {{- end }}
    {{- if and (eq $.Values.hooks.stage "closed") (not $.Values.shadow) }}
    # Argo CD applies these only once the server is healthy.
    argocd.argoproj.io/sync-wave: "1"
    {{- end }}
webhooks:
  {{- range concat $hooks $twins }}
  {{- include "vc-admission.hook" . | nindent 2 }}
  {{- end }}
{{- end }}
