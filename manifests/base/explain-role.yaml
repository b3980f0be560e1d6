# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vc-admission-explain
  labels:
    app.kubernetes.io/name: vc-admission
rules:
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
  - list
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  - queues
  verbs:
  - get
  - list
- apiGroups:
  - batch
  - batch.volcano.sh
  resources:
  - jobs
  - cronjobs
  verbs:
  - get
  - list
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobflows
  - jobtemplates
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  - replicasets
  - statefulsets
  - daemonsets
  verbs:
  - get
  - list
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
  - list
- apiGroups:
  - ray.io
  - sparkoperator.k8s.io
  resources:
  - rayclusters
  - rayjobs
  - sparkapplications
  verbs:
  - get
  - list
- apiGroups:
  - ''
  resources:
  - nodes
  - persistentvolumeclaims
  verbs:
  - get
  - list
- apiGroups:
  - ''
  resources:
  - events
  - resourcequotas
  - limitranges
  - serviceaccounts
  verbs:
  - list
- apiGroups:
  - ''
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - topology.volcano.sh
  - scheduling.k8s.io
  - node.k8s.io
  resources:
  - hypernodes
  - priorityclasses
  - runtimeclasses
  verbs:
  - list
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims
  verbs:
  - get
  - list
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaimtemplates
  - deviceclasses
  verbs:
  - get
- apiGroups:
  - ''
  resources:
  - configmaps
  resourceNames:
  - volcano-scheduler-configmap
  verbs:
  - list
