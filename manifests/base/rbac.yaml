apiVersion: v1
kind: ServiceAccount
metadata:
  name: vc-admission
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vc-admission
rules:
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues, podgroups]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vc-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vc-admission
subjects:
  - kind: ServiceAccount
    name: vc-admission
    namespace: volcano-system
