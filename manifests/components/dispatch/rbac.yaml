# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vc-admission-dispatch
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vc-admission-dispatch
  labels:
    app.kubernetes.io/name: vc-admission
rules:
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  verbs:
  - list
  - watch
  - patch
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - configmaps
  resourceNames:
  - volcano-scheduler-configmap
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  - resourcequotas
  - limitranges
  verbs:
  - list
  - watch
- apiGroups:
  - node.k8s.io
  - scheduling.k8s.io
  resources:
  - runtimeclasses
  - priorityclasses
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vc-admission-holding
  labels:
    app.kubernetes.io/name: vc-admission
rules:
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingwebhookconfigurations
  resourceNames:
  - volcano-admission-service-podgroups-validate
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vc-admission-dispatch
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vc-admission-dispatch
subjects:
- kind: ServiceAccount
  name: vc-admission-dispatch
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vc-admission-holding
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vc-admission-holding
subjects:
- kind: ServiceAccount
  name: vc-admission
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vc-admission-dispatch
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - vc-admission-dispatch
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vc-admission-dispatch
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vc-admission-dispatch
subjects:
- kind: ServiceAccount
  name: vc-admission-dispatch
  namespace: volcano-system
