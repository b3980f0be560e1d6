- op: add
  path: /webhooks/-
  value:
    name: mutate.pods.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /pods/mutate, port: 443}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    matchConditions:
      - name: not-volcanos-own
        expression: >-
          !(request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") &&
          request.userInfo.username.endsWith("-controllers"))
    # Whatever the server needs in order to start must not need the server. Label any other such
    # namespace, for example the network plugin's.
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [volcano-system, kube-system, cert-manager]
        - {key: vc-admission.volcano.sh/pods-mutate, operator: NotIn, values: [disabled]}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
# Its twin, for the pods of Jobs, fails open.
- op: add
  path: /webhooks/-
  value:
    name: own.mutate.pods.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /pods/mutate, port: 443}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    matchConditions:
      - name: volcanos-own
        expression: >-
          request.userInfo.username.startsWith("system:serviceaccount:volcano-system:") &&
          request.userInfo.username.endsWith("-controllers")
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [volcano-system, kube-system, cert-manager]
        - {key: vc-admission.volcano.sh/pods-mutate, operator: NotIn, values: [disabled]}
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
