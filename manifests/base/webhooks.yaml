# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: vc-admission
  labels:
    app.kubernetes.io/name: vc-admission
  annotations:
    admissions.enforcer/disabled: 'true'
    cert-manager.io/inject-ca-from: volcano-system/vc-admission
webhooks:
- name: mutate.jobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /jobs/mutate
      port: 443
  rules:
  - apiGroups:
    - batch.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - jobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && request.operation == "UPDATE")
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: mutate.podgroups.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /podgroups/mutate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - podgroups
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && (!object.metadata.name.startsWith("podgroup-") || (has(object.spec) && has(object.spec.minTaskMember))))
  - name: not-the-scheduler
    expression: >-
      request.operation == "CREATE" || !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:")
      && request.userInfo.username.endsWith("-scheduler"))
  - name: new-or-loses-something
    expression: >-
      request.operation == "CREATE" || (has(oldObject.status) && !has(object.status)) || (has(oldObject.spec)
      && has(oldObject.spec.queue) && !(has(object.spec) && has(object.spec.queue) && object.spec.queue
      == oldObject.spec.queue)) || ["vc-admission/submitted-by"].exists(key, (has(object.metadata.annotations)
      && key in object.metadata.annotations ? "=" + object.metadata.annotations[key] : "") != (has(oldObject.metadata.annotations)
      && key in oldObject.metadata.annotations ? "=" + oldObject.metadata.annotations[key] : ""))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: mutate.queues.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /queues/mutate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - queues
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.operation
      == "UPDATE" && (request.userInfo.username.endsWith("-controllers") || request.userInfo.username.endsWith("-scheduler")))
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: mutate.jobflows.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /jobflows/mutate
      port: 443
  rules:
  - apiGroups:
    - flow.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - jobflows
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: new-or-stamp-changes
    expression: >-
      request.operation == "CREATE" || ["vc-admission/submitted-by"].exists(key, (has(object.metadata.annotations)
      && key in object.metadata.annotations ? "=" + object.metadata.annotations[key] : "") != (has(oldObject.metadata.annotations)
      && key in oldObject.metadata.annotations ? "=" + oldObject.metadata.annotations[key] : ""))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: mutate.cronjobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /cronjobs/mutate
      port: 443
  rules:
  - apiGroups:
    - batch.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - cronjobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: new-or-stamp-changes
    expression: >-
      request.operation == "CREATE" || ["vc-admission/submitted-by"].exists(key, (has(object.metadata.annotations)
      && key in object.metadata.annotations ? "=" + object.metadata.annotations[key] : "") != (has(oldObject.metadata.annotations)
      && key in oldObject.metadata.annotations ? "=" + oldObject.metadata.annotations[key] : ""))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: own.mutate.jobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /jobs/mutate
      port: 443
  rules:
  - apiGroups:
    - batch.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - jobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && request.operation == "UPDATE"
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- name: own.mutate.podgroups.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /podgroups/mutate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - podgroups
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && (!object.metadata.name.startsWith("podgroup-") || (has(object.spec) && has(object.spec.minTaskMember)))
  - name: not-the-scheduler
    expression: >-
      request.operation == "CREATE" || !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:")
      && request.userInfo.username.endsWith("-scheduler"))
  - name: new-or-loses-something
    expression: >-
      request.operation == "CREATE" || (has(oldObject.status) && !has(object.status)) || (has(oldObject.spec)
      && has(oldObject.spec.queue) && !(has(object.spec) && has(object.spec.queue) && object.spec.queue
      == oldObject.spec.queue)) || ["vc-admission/submitted-by"].exists(key, (has(object.metadata.annotations)
      && key in object.metadata.annotations ? "=" + object.metadata.annotations[key] : "") != (has(oldObject.metadata.annotations)
      && key in oldObject.metadata.annotations ? "=" + oldObject.metadata.annotations[key] : ""))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- name: own.mutate.queues.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /queues/mutate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - queues
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.operation
      == "UPDATE" && (request.userInfo.username.endsWith("-controllers") || request.userInfo.username.endsWith("-scheduler"))
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: vc-admission
  labels:
    app.kubernetes.io/name: vc-admission
  annotations:
    admissions.enforcer/disabled: 'true'
    cert-manager.io/inject-ca-from: volcano-system/vc-admission
webhooks:
- name: validate.jobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /jobs/validate
      port: 443
  rules:
  - apiGroups:
    - batch.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - jobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && request.operation == "UPDATE")
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.podgroups.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /podgroups/validate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - podgroups
    operations:
    - CREATE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && (!object.metadata.name.startsWith("podgroup-") || (has(object.spec) && has(object.spec.minTaskMember))))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: move.podgroups.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /podgroups/validate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - podgroups
    operations:
    - UPDATE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && (!object.metadata.name.startsWith("podgroup-") || (has(object.spec) && has(object.spec.minTaskMember))))
  - name: not-the-scheduler
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-scheduler"))
  - name: spec-or-status-changes
    expression: >-
      (has(object.spec) ? (!has(oldObject.spec) || object.spec != oldObject.spec) : has(oldObject.spec))
      || (has(object.status) && (!has(oldObject.status) || object.status != oldObject.status))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.queues.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /queues/validate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - queues
    operations:
    - CREATE
    - UPDATE
    - DELETE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.operation
      == "UPDATE" && (request.userInfo.username.endsWith("-controllers") || request.userInfo.username.endsWith("-scheduler")))
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.pods.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /pods/validate
      port: 443
  rules:
  - apiGroups:
    - ''
    apiVersions:
    - v1
    resources:
    - pods
    operations:
    - CREATE
    scope: '*'
  matchConditions:
  - name: not-volcanos-own
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers"))
  - name: volcano-pods-only
    expression: has(object.spec.schedulerName) && object.spec.schedulerName in ["volcano"]
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
      - cert-manager
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.cronjobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /cronjobs/validate
      port: 443
  rules:
  - apiGroups:
    - batch.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - cronjobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.jobflows.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /jobflows/validate
      port: 443
  rules:
  - apiGroups:
    - flow.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - jobflows
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.hypernodes.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /hypernodes/validate
      port: 443
  rules:
  - apiGroups:
    - topology.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - hypernodes
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.jobtemplates.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /jobtemplates/validate
      port: 443
  rules:
  - apiGroups:
    - flow.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - jobtemplates
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.commands.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /commands/validate
      port: 443
  rules:
  - apiGroups:
    - bus.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - commands
    operations:
    - CREATE
    scope: '*'
  matchConditions:
  - name: starts-a-job-again
    expression: has(object.action) && object.action in ["ResumeJob", "RestartJob"]
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- name: validate.deployments.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /deployments/validate
      port: 443
  rules:
  - apiGroups:
    - apps
    apiVersions:
    - v1
    resources:
    - deployments
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcano-only
    expression: >-
      (has(object.spec.template.spec.schedulerName) && object.spec.template.spec.schedulerName in ["volcano"])
      || (has(object.spec.template.metadata) && has(object.spec.template.metadata.annotations) && "scheduling.volcano.sh/queue-name"
      in object.spec.template.metadata.annotations) || (has(object.metadata) && has(object.metadata.annotations)
      && "scheduling.volcano.sh/queue-name" in object.metadata.annotations)
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: validate.statefulsets.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /statefulsets/validate
      port: 443
  rules:
  - apiGroups:
    - apps
    apiVersions:
    - v1
    resources:
    - statefulsets
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcano-only
    expression: >-
      (has(object.spec.template.spec.schedulerName) && object.spec.template.spec.schedulerName in ["volcano"])
      || (has(object.spec.template.metadata) && has(object.spec.template.metadata.annotations) && "scheduling.volcano.sh/queue-name"
      in object.spec.template.metadata.annotations) || (has(object.metadata) && has(object.metadata.annotations)
      && "scheduling.volcano.sh/queue-name" in object.metadata.annotations)
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: validate.batchjobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /batchjobs/validate
      port: 443
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    resources:
    - jobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcano-only
    expression: >-
      (has(object.spec.template.spec.schedulerName) && object.spec.template.spec.schedulerName in ["volcano"])
      || (has(object.spec.template.metadata) && has(object.spec.template.metadata.annotations) && "scheduling.volcano.sh/queue-name"
      in object.spec.template.metadata.annotations) || (has(object.metadata) && has(object.metadata.annotations)
      && "scheduling.volcano.sh/queue-name" in object.metadata.annotations)
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: validate.batchcronjobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /batchcronjobs/validate
      port: 443
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    resources:
    - cronjobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcano-only
    expression: >-
      (has(object.spec.jobTemplate.spec.template.spec.schedulerName) && object.spec.jobTemplate.spec.template.spec.schedulerName
      in ["volcano"]) || (has(object.spec.jobTemplate.spec.template.metadata) && has(object.spec.jobTemplate.spec.template.metadata.annotations)
      && "scheduling.volcano.sh/queue-name" in object.spec.jobTemplate.spec.template.metadata.annotations)
      || (has(object.spec.jobTemplate.metadata) && has(object.spec.jobTemplate.metadata.annotations) &&
      "scheduling.volcano.sh/queue-name" in object.spec.jobTemplate.metadata.annotations)
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: validate.sparkapplications.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /sparkapplications/validate
      port: 443
  rules:
  - apiGroups:
    - sparkoperator.k8s.io
    apiVersions:
    - v1beta2
    resources:
    - sparkapplications
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcano-only
    expression: >-
      has(object.spec) && (has(object.spec.batchScheduler) && object.spec.batchScheduler != "" ? object.spec.batchScheduler
      in ["volcano"] : has(object.spec.batchSchedulerOptions) && has(object.spec.batchSchedulerOptions.queue))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: validate.rayclusters.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /rayclusters/validate
      port: 443
  rules:
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    resources:
    - rayclusters
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcano-only
    expression: >-
      has(object.metadata.labels) && ("volcano.sh/queue-name" in object.metadata.labels || ("ray.io/scheduler-name"
      in object.metadata.labels && object.metadata.labels["ray.io/scheduler-name"] in ["volcano"]))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: validate.rayjobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /rayjobs/validate
      port: 443
  rules:
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    resources:
    - rayjobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcano-only
    expression: >-
      has(object.metadata.labels) && ("volcano.sh/queue-name" in object.metadata.labels || ("ray.io/scheduler-name"
      in object.metadata.labels && object.metadata.labels["ray.io/scheduler-name"] in ["volcano"]))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: own.validate.jobs.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /jobs/validate
      port: 443
  rules:
  - apiGroups:
    - batch.volcano.sh
    apiVersions:
    - v1alpha1
    resources:
    - jobs
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && request.operation == "UPDATE"
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- name: own.validate.podgroups.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /podgroups/validate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - podgroups
    operations:
    - CREATE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && (!object.metadata.name.startsWith("podgroup-") || (has(object.spec) && has(object.spec.minTaskMember)))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- name: own.move.podgroups.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /podgroups/validate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - podgroups
    operations:
    - UPDATE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
      && (!object.metadata.name.startsWith("podgroup-") || (has(object.spec) && has(object.spec.minTaskMember)))
  - name: not-the-scheduler
    expression: >-
      !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-scheduler"))
  - name: spec-or-status-changes
    expression: >-
      (has(object.spec) ? (!has(oldObject.spec) || object.spec != oldObject.spec) : has(oldObject.spec))
      || (has(object.status) && (!has(oldObject.status) || object.status != oldObject.status))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- name: own.validate.queues.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /queues/validate
      port: 443
  rules:
  - apiGroups:
    - scheduling.volcano.sh
    apiVersions:
    - v1beta1
    resources:
    - queues
    operations:
    - CREATE
    - UPDATE
    - DELETE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.operation
      == "UPDATE" && (request.userInfo.username.endsWith("-controllers") || request.userInfo.username.endsWith("-scheduler"))
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- name: own.validate.pods.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: volcano-system
      name: vc-admission
      path: /pods/validate
      port: 443
  rules:
  - apiGroups:
    - ''
    apiVersions:
    - v1
    resources:
    - pods
    operations:
    - CREATE
    scope: '*'
  matchConditions:
  - name: volcanos-own
    expression: >-
      request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") && request.userInfo.username.endsWith("-controllers")
  - name: volcano-pods-only
    expression: has(object.spec.schedulerName) && object.spec.schedulerName in ["volcano"]
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - volcano-system
      - kube-system
      - cert-manager
  admissionReviewVersions:
  - v1
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
