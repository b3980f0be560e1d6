# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vc-admission-scale-up
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vc-admission-scale-up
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
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  - nodes
  - namespaces
  - resourcequotas
  - limitranges
  - persistentvolumeclaims
  - serviceaccounts
  verbs:
  - list
  - watch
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
  - list
  - watch
- apiGroups:
  - ray.io
  resources:
  - rayclusters
  - rayjobs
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
  - scheduling.k8s.io
  resources:
  - priorityclasses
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vc-admission-scale-up
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vc-admission-scale-up
subjects:
- kind: ServiceAccount
  name: vc-admission-scale-up
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vc-admission-scale-up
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
kind: Role
metadata:
  name: vc-admission-placeholders
  namespace: vc-admission-placeholders
  labels:
    app.kubernetes.io/name: vc-admission
rules:
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - create
  - delete
  - deletecollection
- apiGroups:
  - ''
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - create
  - update
- apiGroups:
  - ''
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vc-admission-scale-up
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vc-admission-scale-up
subjects:
- kind: ServiceAccount
  name: vc-admission-scale-up
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vc-admission-placeholders
  namespace: vc-admission-placeholders
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vc-admission-placeholders
subjects:
- kind: ServiceAccount
  name: vc-admission-scale-up
  namespace: volcano-system
