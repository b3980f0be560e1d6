# What the server lists and watches in the whole cluster, for its role.
- {apiGroups: [scheduling.volcano.sh], resources: [queues, podgroups]}
- {apiGroups: [batch.volcano.sh], resources: [jobs, cronjobs]}
- {apiGroups: [""], resources: [namespaces, resourcequotas, limitranges, nodes]}
- {apiGroups: [node.k8s.io], resources: [runtimeclasses]}
- {apiGroups: [""], resources: [persistentvolumeclaims, serviceaccounts]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses]}
- {apiGroups: [flow.volcano.sh], resources: [jobtemplates, jobflows]}
- {apiGroups: [topology.volcano.sh], resources: [hypernodes]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions]}
