# A write keeps its seat while it waits for a webhook. In workload-low, where service accounts land,
# controllers that wait for this server could hold every seat that its own lists and watches need.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: vc-admission
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    # A lent seat can take 10 s to come back.
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 200}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: vc-admission
spec:
  matchingPrecedence: 700
  priorityLevelConfiguration:
    name: vc-admission
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {namespace: volcano-system, name: vc-admission}
      # Every call of that account. RBAC says which it may make.
      nonResourceRules:
        - {nonResourceURLs: ["*"], verbs: ["*"]}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], clusterScope: true, namespaces: ["*"]}
