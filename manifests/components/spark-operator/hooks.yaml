# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: add
  path: /webhooks/-
  value:
    name: validate.unnamed.sparkapplications.vc-admission.volcano.sh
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
    - name: no-scheduler-or-queue
      expression: >-
        has(object.spec) && !(has(object.spec.batchScheduler) && object.spec.batchScheduler != "") &&
        !(has(object.spec.batchSchedulerOptions) && has(object.spec.batchSchedulerOptions.queue))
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
