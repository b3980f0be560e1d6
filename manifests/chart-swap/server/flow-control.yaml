# A write keeps its seat while it waits for a webhook. In workload-low, where service accounts land,
# controllers that wait for this server could hold every seat that its own lists and watches need.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: vc-admission-chart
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
  name: vc-admission-chart
spec:
  matchingPrecedence: 700
  priorityLevelConfiguration:
    name: vc-admission-chart
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {namespace: volcano-system, name: volcano-admission}
      nonResourceRules:
        - {nonResourceURLs: [/version], verbs: [get]}
      resourceRules:
        - apiGroups: [scheduling.volcano.sh]
          resources: [queues, podgroups]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [batch.volcano.sh]
          resources: [jobs]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [""]
          resources: [namespaces, resourcequotas, limitranges, nodes]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [node.k8s.io]
          resources: [runtimeclasses]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [""]
          resources: [persistentvolumeclaims, serviceaccounts]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [scheduling.k8s.io]
          resources: [priorityclasses]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [flow.volcano.sh]
          resources: [jobtemplates, jobflows]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [topology.volcano.sh]
          resources: [hypernodes]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [apiextensions.k8s.io]
          resources: [customresourcedefinitions]
          verbs: [list, watch]
          clusterScope: true
        - apiGroups: [""]
          resources: [configmaps]
          verbs: [list, watch]
          namespaces: ["*"]
        - apiGroups: [""]
          resources: [events]
          verbs: [create, patch]
          namespaces: ["*"]
        - apiGroups: [admissionregistration.k8s.io]
          resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
          verbs: [get, list, watch, update]
          clusterScope: true
