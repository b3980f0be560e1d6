# Every hook that the chart can render, in order. templates/_conditions.tpl has their matchConditions.
# Where the cluster lacks a kind, its hook never fires. On UPDATE, the mutating hooks put back what sending a
# file again drops.
#   clusterScoped: its kind has no namespace, so nothing is exempt.
#   failsOpen: it fails open, and soon, in every stage.
#   twin: the writes of Volcano's own programs that go to a second hook instead, which fails open.
#   addedBy: it is optional, and this value adds it.
- name: mutate-jobs
  path: /jobs/mutate
  api: batch.volcano.sh/v1alpha1
  resource: jobs
  twin: job-updates
- name: mutate-podgroups
  path: /podgroups/mutate
  api: scheduling.volcano.sh/v1beta1
  resource: podgroups
  twin: jobs-podgroups
- name: mutate-queues
  path: /queues/mutate
  api: scheduling.volcano.sh/v1beta1
  resource: queues
  clusterScoped: true
  twin: queue-updates
- {name: mutate-jobflows, path: /jobflows/mutate, api: flow.volcano.sh/v1alpha1, resource: jobflows}
- {name: mutate-cronjobs, path: /cronjobs/mutate, api: batch.volcano.sh/v1alpha1, resource: cronjobs}
- name: mutate-pods
  path: /pods/mutate
  api: /v1
  resource: pods
  operations: [CREATE]
  addedBy: resourceGroups
  twin: jobs-pods
- name: validate-jobs
  path: /jobs/validate
  api: batch.volcano.sh/v1alpha1
  resource: jobs
  twin: job-updates
- name: validate-podgroups
  path: /podgroups/validate
  api: scheduling.volcano.sh/v1beta1
  resource: podgroups
  operations: [CREATE]
  twin: jobs-podgroups
- name: move-podgroups
  path: /podgroups/validate
  api: scheduling.volcano.sh/v1beta1
  resource: podgroups
  operations: [UPDATE]
  twin: jobs-podgroups
- name: validate-queues
  path: /queues/validate
  api: scheduling.volcano.sh/v1beta1
  resource: queues
  operations: [CREATE, UPDATE, DELETE]
  clusterScoped: true
  twin: queue-updates
- name: validate-pods
  path: /pods/validate
  api: /v1
  resource: pods
  operations: [CREATE]
  twin: jobs-pods
- {name: validate-cronjobs, path: /cronjobs/validate, api: batch.volcano.sh/v1alpha1, resource: cronjobs}
- {name: validate-jobflows, path: /jobflows/validate, api: flow.volcano.sh/v1alpha1, resource: jobflows}
- name: validate-hypernodes
  path: /hypernodes/validate
  api: topology.volcano.sh/v1alpha1
  resource: hypernodes
  clusterScoped: true
- name: validate-jobtemplates
  path: /jobtemplates/validate
  api: flow.volcano.sh/v1alpha1
  resource: jobtemplates
- name: validate-commands
  path: /commands/validate
  api: bus.volcano.sh/v1alpha1
  resource: commands
  operations: [CREATE]
- name: validate-deployments
  path: /deployments/validate
  api: apps/v1
  resource: deployments
  failsOpen: true
- name: validate-statefulsets
  path: /statefulsets/validate
  api: apps/v1
  resource: statefulsets
  failsOpen: true
- name: validate-batchjobs
  path: /batchjobs/validate
  api: batch/v1
  resource: jobs
  failsOpen: true
- name: validate-batchcronjobs
  path: /batchcronjobs/validate
  api: batch/v1
  resource: cronjobs
  failsOpen: true
- name: validate-sparkapplications
  path: /sparkapplications/validate
  api: sparkoperator.k8s.io/v1beta2
  resource: sparkapplications
  failsOpen: true
- name: validate-rayclusters
  path: /rayclusters/validate
  api: ray.io/v1
  resource: rayclusters
  failsOpen: true
- name: validate-rayjobs
  path: /rayjobs/validate
  api: ray.io/v1
  resource: rayjobs
  failsOpen: true
- name: validate-pytorchjobs
  path: /pytorchjobs/validate
  api: kubeflow.org/v1
  resource: pytorchjobs
  failsOpen: true
  addedBy: operators.kubeflowTraining
- name: validate-tfjobs
  path: /tfjobs/validate
  api: kubeflow.org/v1
  resource: tfjobs
  failsOpen: true
  addedBy: operators.kubeflowTraining
- name: validate-xgboostjobs
  path: /xgboostjobs/validate
  api: kubeflow.org/v1
  resource: xgboostjobs
  failsOpen: true
  addedBy: operators.kubeflowTraining
- name: validate-paddlejobs
  path: /paddlejobs/validate
  api: kubeflow.org/v1
  resource: paddlejobs
  failsOpen: true
  addedBy: operators.kubeflowTraining
- name: validate-jaxjobs
  path: /jaxjobs/validate
  api: kubeflow.org/v1
  resource: jaxjobs
  failsOpen: true
  addedBy: operators.kubeflowTraining
- name: validate-trainingmpijobs
  path: /trainingmpijobs/validate
  api: kubeflow.org/v1
  resource: mpijobs
  failsOpen: true
  addedBy: operators.kubeflowTraining
- name: validate-unlabelled-rayclusters
  path: /rayclusters/validate
  api: ray.io/v1
  resource: rayclusters
  failsOpen: true
  addedBy: operators.kuberay
- name: validate-unlabelled-rayjobs
  path: /rayjobs/validate
  api: ray.io/v1
  resource: rayjobs
  failsOpen: true
  addedBy: operators.kuberay
- name: validate-unnamed-sparkapplications
  path: /sparkapplications/validate
  api: sparkoperator.k8s.io/v1beta2
  resource: sparkapplications
  failsOpen: true
  addedBy: operators.sparkOperator
- name: validate-mpijobs
  path: /mpijobs/validate
  api: kubeflow.org/v2beta1
  resource: mpijobs
  failsOpen: true
  addedBy: operators.mpiOperator
