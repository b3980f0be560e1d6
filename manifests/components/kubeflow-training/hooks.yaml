# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: add
  path: /webhooks/-
  value:
    name: validate.pytorchjobs.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /pytorchjobs/validate
        port: 443
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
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
- op: add
  path: /webhooks/-
  value:
    name: validate.tfjobs.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /tfjobs/validate
        port: 443
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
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
- op: add
  path: /webhooks/-
  value:
    name: validate.xgboostjobs.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /xgboostjobs/validate
        port: 443
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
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
- op: add
  path: /webhooks/-
  value:
    name: validate.paddlejobs.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /paddlejobs/validate
        port: 443
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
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
- op: add
  path: /webhooks/-
  value:
    name: validate.jaxjobs.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /jaxjobs/validate
        port: 443
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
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
- op: add
  path: /webhooks/-
  value:
    name: validate.trainingmpijobs.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /trainingmpijobs/validate
        port: 443
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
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
