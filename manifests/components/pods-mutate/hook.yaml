# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
- op: add
  path: /webhooks/-
  value:
    name: mutate.pods.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /pods/mutate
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
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - volcano-system
        - kube-system
        - cert-manager
      - key: vc-admission.volcano.sh/pods-mutate
        operator: NotIn
        values:
        - disabled
    admissionReviewVersions:
    - v1
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
- op: add
  path: /webhooks/-
  value:
    name: own.mutate.pods.vc-admission.volcano.sh
    clientConfig:
      service:
        namespace: volcano-system
        name: vc-admission
        path: /pods/mutate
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
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - volcano-system
        - kube-system
        - cert-manager
      - key: vc-admission.volcano.sh/pods-mutate
        operator: NotIn
        values:
        - disabled
    admissionReviewVersions:
    - v1
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
