# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: add
  path: /webhooks/-
  value:
    name: validate.unlabelled.rayclusters.vc-admission.volcano.sh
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
    - name: not-labelled
      expression: >-
        !(has(object.metadata.labels) && ("volcano.sh/queue-name" in object.metadata.labels || ("ray.io/scheduler-name"
        in object.metadata.labels && object.metadata.labels["ray.io/scheduler-name"] in ["volcano"])))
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
    name: validate.unlabelled.rayjobs.vc-admission.volcano.sh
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
    - name: not-labelled
      expression: >-
        !(has(object.metadata.labels) && ("volcano.sh/queue-name" in object.metadata.labels || ("ray.io/scheduler-name"
        in object.metadata.labels && object.metadata.labels["ray.io/scheduler-name"] in ["volcano"])))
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
