# What the server reads and writes. The chart's own role has only part of it, and less on older releases.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vc-admission-chart
rules:
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues, podgroups]
    verbs: [list, watch]
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, limitranges, nodes]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, serviceaccounts]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [flow.volcano.sh]
    resources: [jobtemplates, jobflows]
    verbs: [list, watch]
  - apiGroups: [topology.volcano.sh]
    resources: [hypernodes]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To make a JobFlow go on after an outage.
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [create, patch]
  # To see that the object which a review names is stored, before it gets an Event.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get]
  - apiGroups: [batch, batch.volcano.sh]
    resources: [jobs, cronjobs]
    verbs: [get]
  - apiGroups: [scheduling.volcano.sh, flow.volcano.sh, topology.volcano.sh]
    resources: [queues, podgroups, jobflows, jobtemplates, hypernodes]
    verbs: [get]
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs]
    verbs: [get]
  - apiGroups: [ray.io, sparkoperator.k8s.io]
    resources: [rayclusters, rayjobs, sparkapplications]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vc-admission-chart
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vc-admission-chart
subjects:
  - kind: ServiceAccount
    name: volcano-admission
    namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vc-admission-chart
  namespace: volcano-system
rules:
  # RBAC allows a list by name when it has a metadata.name field selector, as the server's has.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [volcano-scheduler-configmap]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vc-admission-chart
  namespace: volcano-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vc-admission-chart
subjects:
  - kind: ServiceAccount
    name: volcano-admission
    namespace: volcano-system
