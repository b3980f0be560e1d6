# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vc-admission
  labels:
    app.kubernetes.io/name: vc-admission
rules:
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues
  - podgroups
  verbs:
  - list
  - watch
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  - cronjobs
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - namespaces
  - resourcequotas
  - limitranges
  - nodes
  verbs:
  - list
  - watch
- apiGroups:
  - node.k8s.io
  resources:
  - runtimeclasses
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - persistentvolumeclaims
  - serviceaccounts
  verbs:
  - list
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - list
  - watch
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobtemplates
  - jobflows
  verbs:
  - list
  - watch
- apiGroups:
  - topology.volcano.sh
  resources:
  - hypernodes
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  verbs:
  - create
  - patch
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - deployments
  - replicasets
  - statefulsets
  - daemonsets
  verbs:
  - get
- apiGroups:
  - batch
  - batch.volcano.sh
  resources:
  - jobs
  - cronjobs
  verbs:
  - get
- apiGroups:
  - scheduling.volcano.sh
  - flow.volcano.sh
  - topology.volcano.sh
  resources:
  - queues
  - podgroups
  - jobflows
  - jobtemplates
  - hypernodes
  verbs:
  - get
- apiGroups:
  - kubeflow.org
  resources:
  - pytorchjobs
  - tfjobs
  - xgboostjobs
  - paddlejobs
  - jaxjobs
  - mpijobs
  verbs:
  - get
- apiGroups:
  - ray.io
  - sparkoperator.k8s.io
  resources:
  - rayclusters
  - rayjobs
  - sparkapplications
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vc-admission
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vc-admission
subjects:
- kind: ServiceAccount
  name: vc-admission
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  resourceNames:
  - volcano-scheduler-configmap
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vc-admission
subjects:
- kind: ServiceAccount
  name: vc-admission
  namespace: volcano-system
