# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: add
  path: /webhooks/-
  value:
    name: validate.mpijobs.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /mpijobs/validate
        port: 443
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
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
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
