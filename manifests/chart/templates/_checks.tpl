{{/* Refuses the values that are each well-formed but don't work together. values.schema.json checks the rest. */}}
{{- define "vc-admission.checkValues" -}}
{{- $certificate := .Values.certificate -}}
{{- if and (eq $certificate.source "secret") (not $certificate.secretName) -}}
{{- fail "certificate.source is secret, so certificate.secretName has to name the Secret" -}}
{{- end -}}
{{- if and $certificate.secretName (ne $certificate.source "secret") -}}
{{- fail "certificate.secretName is only for a Secret of yours; set certificate.source to secret, or drop the name" -}}
{{- end -}}
{{- if and $certificate.issuerRef (ne $certificate.source "cert-manager") -}}
{{- fail "certificate.issuerRef is only for cert-manager; set certificate.source to cert-manager, or drop the issuer" -}}
{{- end -}}

{{- $ports := list (int .Values.ports.webhook) (int .Values.ports.probes) (int .Values.ports.metrics) -}}
{{- if ne (len (uniq $ports)) 3 -}}
{{- fail "ports.webhook, ports.probes and ports.metrics have to differ" -}}
{{- end -}}
{{- if and .Values.hostNetwork (has 10250 $ports) -}}
{{- fail "with hostNetwork, port 10250 is the kubelet's; choose another in ports" -}}
{{- end -}}
{{- if and .Values.priorityClassQuota (not .Values.priorityClassName) -}}
{{- fail "priorityClassQuota needs a priorityClassName" -}}
{{- end -}}
{{- if gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas) -}}
{{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas" -}}
{{- end -}}
{{- range .Values.dispatch.enabled | ternary (list "mutate-jobs" "mutate-podgroups" "move-podgroups") list -}}
{{- if not (dig . "enabled" true ($.Values.hooks.overrides | default dict)) -}}
{{- fail (printf "dispatch.enabled needs the hook %s, which hooks.overrides turns off" .) -}}
{{- end -}}
{{- end -}}

{{- /* Each of these flags has to agree with a hook, a role or a probe, which only its value changes too. */ -}}
{{- $valueOf := dict
  "admission-conf" "resourceGroups"
  "ca-cert-file" "certificate"
  "dispatcher" "dispatch.enabled"
  "enable-queue-allocated-pods-check" "queueAllocatedPodsCheck"
  "enable-root-queue-protection" "rootQueueProtection"
  "enabled-admission" "hooks.overrides"
  "feature-gates" "queueAllocationGate"
  "healthz-address" "ports.probes"
  "max-queue-depth" "maxQueueDepth"
  "metrics-address" "ports.metrics"
  "namespace-queues" "namespaceQueues"
  "placeholder-namespace" "fullnameOverride"
  "pod-hook-narrowed" "hooks.reviewEverything"
  "policy" "policy"
  "port" "ports.webhook"
  "root-capacity" "rootCapacity"
  "rule" "rules"
  "scheduler-config" "schedulerConfigMap"
  "scheduler-name" "schedulerNames"
  "shadow" "shadow"
  "show-all-names" "showAllNames"
  "stamp-submitter" "stampSubmitter"
  "tls-cert-file" "certificate"
  "tls-private-key-file" "certificate"
  "volcano-version" "volcanoVersion"
  "webhook-configuration" "fullnameOverride"
  "webhook-namespace" "volcanoNamespace" -}}
{{- range concat (.Values.extraArgs | default list) (.Values.scaleUp.extraArgs | default list) (.Values.dispatch.extraArgs | default list) -}}
{{- $flag := regexFind "^--[^= ]+" . | trimPrefix "--" | replace "_" "-" -}}
{{- with get $valueOf $flag -}}
{{- fail (printf "extraArgs: set the value %s instead of --%s, so that it reaches everything that depends on it" . $flag) -}}
{{- end -}}
{{- end -}}
{{- end }}
