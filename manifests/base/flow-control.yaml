# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: vc-admission
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing:
        queues: 1
        handSize: 1
        queueLengthLimit: 200
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: vc-admission
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  matchingPrecedence: 700
  priorityLevelConfiguration:
    name: vc-admission
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount:
        namespace: volcano-system
        name: vc-admission
    nonResourceRules:
    - nonResourceURLs:
      - '*'
      verbs:
      - '*'
    resourceRules:
    - apiGroups:
      - '*'
      resources:
      - '*'
      verbs:
      - '*'
      clusterScope: true
      namespaces:
      - '*'
