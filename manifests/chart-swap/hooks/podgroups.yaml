apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: vc-admission-podgroups
webhooks:
  # Under the chart's name for it, a hook that exists already keeps its caBundle.
  - name: validatepodgroup.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: volcano-admission-service
        path: /podgroups/validate
        port: 443
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [CREATE]
    namespaceSelector: {}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
  # The scheduler writes a PodGroup's status as a whole-object update, so only others' changes to the spec
  # or the status are hooked.
  - name: move.podgroups.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: volcano-admission-service
        path: /podgroups/validate
        port: 443
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [UPDATE]
    matchConditions:
      - name: not-the-scheduler
        expression: >-
          !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") &&
          request.userInfo.username.endsWith("-scheduler"))
      - name: spec-or-status-changes
        expression: >-
          (has(object.spec) ? (!has(oldObject.spec) || object.spec != oldObject.spec) : has(oldObject.spec)) ||
          (has(object.status) && (!has(oldObject.status) || object.status != oldObject.status))
    namespaceSelector: {}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
