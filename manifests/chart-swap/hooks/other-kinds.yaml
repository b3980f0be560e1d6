# Volcano's chart hooks none of these by default, and a write of each can stop the controller or end a Job.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: vc-admission-jobflows
webhooks:
  - name: validatejobflow.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: volcano-admission-service
        path: /jobflows/validate
        port: 443
    rules:
      - apiGroups: [flow.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobflows]
        operations: [CREATE, UPDATE]
    namespaceSelector: {}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: volcano-admission-service-jobtemplates-validate
webhooks:
  - name: validate.jobtemplates.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: volcano-admission-service
        path: /jobtemplates/validate
        port: 443
    rules:
      - apiGroups: [flow.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobtemplates]
        operations: [CREATE, UPDATE]
    namespaceSelector: {}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: volcano-admission-service-commands-validate
webhooks:
  - name: validate.commands.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: volcano-admission-service
        path: /commands/validate
        port: 443
    rules:
      - apiGroups: [bus.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [commands]
        operations: [CREATE]
    matchConditions:
      - name: starts-a-job-again
        expression: has(object.action) && object.action in ["ResumeJob", "RestartJob"]
    namespaceSelector: {}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
