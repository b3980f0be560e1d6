apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - podgroups.yaml
  - other-kinds.yaml
patches:
  # On UPDATE, these put back what sending a file again drops.
  - target:
      kind: MutatingWebhookConfiguration
      name: volcano-admission-service-(jobs|queues|podgroups)-mutate
    patch: |
      - op: replace
        path: /webhooks/0/rules/0/operations
        value: [CREATE, UPDATE]
  # The scheduler writes a PodGroup's status as a whole-object update, which must not reach the server.
  - target: {kind: MutatingWebhookConfiguration, name: volcano-admission-service-podgroups-mutate}
    patch: |
      - op: add
        path: /webhooks/0/matchConditions
        value:
          - name: not-the-scheduler
            expression: >-
              request.operation == "CREATE" ||
              !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") &&
              request.userInfo.username.endsWith("-scheduler"))
          - name: new-or-loses-something
            expression: >-
              request.operation == "CREATE" || (has(oldObject.status) && !has(object.status)) ||
              (has(oldObject.spec) && has(oldObject.spec.queue) &&
              !(has(object.spec) && has(object.spec.queue) && object.spec.queue == oldObject.spec.queue))
  # The server keeps its CA only in configurations with the chart's names, and only newer charts have
  # this one. So the chart's goes, if it is there, and ours takes the name.
  - target: {kind: ValidatingWebhookConfiguration, name: volcano-admission-service-podgroups-validate}
    patch: |
      $patch: delete
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: volcano-admission-service-podgroups-validate
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission-podgroups}
    patch: |
      - op: replace
        path: /metadata/name
        value: volcano-admission-service-podgroups-validate
  # The same for JobFlows.
  - target: {kind: ValidatingWebhookConfiguration, name: volcano-admission-service-jobflows-validate}
    patch: |
      $patch: delete
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: volcano-admission-service-jobflows-validate
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission-jobflows}
    patch: |
      - op: replace
        path: /metadata/name
        value: volcano-admission-service-jobflows-validate
replacements:
  # The release's values decide which namespaces are hooked.
  - source:
      kind: ValidatingWebhookConfiguration
      name: volcano-admission-service-jobs-validate
      fieldPath: webhooks.0.namespaceSelector
    targets:
      - select: {kind: ValidatingWebhookConfiguration, name: volcano-admission-service-podgroups-validate}
        fieldPaths: [webhooks.*.namespaceSelector]
      - select: {kind: ValidatingWebhookConfiguration, name: volcano-admission-service-jobflows-validate}
        fieldPaths: [webhooks.*.namespaceSelector]
      - select: {kind: ValidatingWebhookConfiguration, name: volcano-admission-service-jobtemplates-validate}
        fieldPaths: [webhooks.*.namespaceSelector]
      - select: {kind: ValidatingWebhookConfiguration, name: volcano-admission-service-commands-validate}
        fieldPaths: [webhooks.*.namespaceSelector]
