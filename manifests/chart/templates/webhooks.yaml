{{- $added := dict "resourceGroups" (include "vc-admission.mutatesPods" .) }}
{{- range $operator, $isOn := .Values.operators }}
{{- $_ := set $added (print "operators." $operator) $isOn }}
{{- end }}
{{- range $kind := list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "vc-admission.metadata" (dict "root" $ "clusterScoped" true) | nindent 2 }}
  {{- if eq $.Values.certificate.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ include "vc-admission.name" $ }}
  {{- end }}
webhooks:
  {{- range $.Files.Get "files/hooks.yaml" | fromYamlArray }}
  {{- /* An optional hook that is switched off by name stays in the list, with no rules. */}}
  {{- $isNamed := hasKey (get ($.Values.hooks.overrides | default dict) .name | default dict) "enabled" }}
  {{- $isPresent := or (not .addedBy) (get $added (toString .addedBy)) $isNamed }}
  {{- if and $isPresent (eq (hasSuffix "/mutate" .path) (eq $kind "Mutating")) }}
  {{- include "vc-admission.hook" (dict "root" $ "hook" .) | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}
