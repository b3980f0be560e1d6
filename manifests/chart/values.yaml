# A misspelt key or a wrong type is refused. docs/chart-values.md is generated from these comments.

## Volcano

# The cluster's Volcano, from 1.8, such as "1.14" or "1.14.2". It sets the rules that differ by version.
# Without one, the server tells the minor release from the CRDs, and follows an upgrade.
volcanoVersion: ""
# The namespace of Volcano's scheduler and controller. It need not be the release's.
volcanoNamespace: volcano-system
# The scheduler's ConfigMap in that namespace. Volcano's chart names it after its release.
schedulerConfigMap: volcano-scheduler-configmap
# The schedulers whose pods and workloads are reviewed. Jobs default to the first.
schedulerNames: [volcano]

## Verdicts

# Admit everything unchanged, and only log and count the verdicts. Every hook then fails open.
shadow: false
# The `rules` and `overrides` of a policy file, which set modes for the cluster and by namespace.
# Running pods reload it.
policy: {}
# Modes as `--rule` sets them, such as `{fits-queue: enforce}`. They win over `policy.rules`, and a change
# restarts the pods.
rules: {}
# The resource groups of Volcano's `volcano-admission.conf`. Any group adds the hook `mutate-pods`, so that
# every pod outside the exempt namespaces depends on the server.
resourceGroups: []
# Add the queue-allocation scheduling gate to pods that ask for it. This adds the hook `mutate-pods` too.
queueAllocationGate: false
# Send work for the default queue to the queue that its Namespace's annotation names.
namespaceQueues: true
# What the cluster may grow to: `infinite`, `actual`, `120%`, or `cpu=4000,memory=32Ti`.
rootCapacity: infinite
# The most levels of Queues below `root`.
maxQueueDepth: 5
# Refuse changes to the resources of `root`.
rootQueueProtection: true
# Refuse to delete a Queue that has pods.
queueAllocatedPodsCheck: false
# Further flags for the server, such as `[--cache-wait=1s]`. A flag that has a value of its own is refused.
extraArgs: []

## Callers

# The CA, in PEM, of the client certificate that your API server shows to webhooks. Nobody else can then call
# the server, and replies name the objects in the submitter's own namespace.
clientCA: ""
# Let replies name anything in the cluster. Any pod can then learn those names, unless `clientCA` is set.
showAllNames: false

## Hooks

hooks:
  # `closed`: a write fails if we don't answer. `open`: it passes then, as a step of a change.
  # `beside-volcano`: the same for good, with Volcano's webhook left on. `none`: nothing is sent to us.
  stage: closed
  # Send us every pod of our schedulers and every update, also those that no rule in force can refuse.
  reviewEverything: false
  # Namespaces whose objects are never sent, and so get no defaults either, besides the release's, Volcano's
  # and kube-system.
  exemptNamespaces: []
  # A label selector that a namespace has to match as well, for every hook.
  namespaceSelector: {}
  # Settings for single hooks, by name, such as `{validate-pods: {enabled: true}}`.
  overrides: {}

operators:
  # Warn about Kubeflow's training jobs. Set it if their operator has `--gang-scheduler-name=volcano`.
  kubeflowTraining: false
  # Warn about MPIJobs. Set it if the MPI operator has `--gang-scheduling=volcano`.
  mpiOperator: false
  # Warn about Ray's objects that name no queue. Set it if KubeRay has `--batch-scheduler=volcano`.
  kuberay: false
  # Warn about SparkApplications that name no scheduler or queue. Set it if their operator has
  # `--default-batch-scheduler=volcano`.
  sparkOperator: false

## Certificate

certificate:
  # `cert-manager`, `secret` for a Secret of yours, or `generated` for one that `vc-admission certs` makes.
  source: cert-manager
  # For `cert-manager`: your own issuer, such as `{kind: ClusterIssuer, name: corp}`. Without one, the chart
  # makes a CA.
  issuerRef: {}
  # For `cert-manager`: its namespace, whose pods must be able to start while we are down.
  certManagerNamespace: cert-manager
  # For `secret`: the Secret in the release's namespace, with `tls.crt`, `tls.key` and `ca.crt`.
  secretName: ""

## Pods

image:
  # Where you pushed the image.
  repository: vc-admission
  # The image's tag. Without one, the chart's `appVersion`. Quote a tag that looks like a number.
  tag: ""
  # A digest, `sha256:...`, which pins the image whatever its tag.
  digest: ""
  # `Always`, `IfNotPresent` or `Never`. Without one, Kubernetes chooses.
  pullPolicy: ""
# Secrets for pulling the image, such as `[{name: registry}]`.
imagePullSecrets: []
# The number of servers, unless `autoscaling` is on.
replicas: 2
autoscaling:
  # Add a HorizontalPodAutoscaler that goes by CPU. It needs the metrics API.
  enabled: false
  # The fewest servers.
  minReplicas: 2
  # The most servers.
  maxReplicas: 6
# The server's resources. There is no CPU limit, because a throttled webhook slows every write.
resources: {requests: {cpu: 250m, memory: 192Mi}, limits: {memory: 1Gi}}
# The nodes that the chart's pods may run on.
nodeSelector: {kubernetes.io/os: linux}
# The taints that the chart's pods tolerate.
tolerations: []
# The affinity of the server's pods.
affinity: {}
# How the server's pods are spread. Without any, over nodes and zones where that is possible. One without a
# `labelSelector` gets the server's.
topologySpreadConstraints: []
# The server's priority class, or `""` for none.
priorityClassName: system-cluster-critical
# The security context of the chart's pods. It fixes no user ID: the image's is 65532, and any other works.
podSecurityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
# Further labels for the chart's pods.
podLabels: {}
# Further annotations for the chart's pods.
podAnnotations: {}
# The name of the chart's objects. Without one, the release's name, after `vc-admission-` if it doesn't
# start with `vc-admission`.
fullnameOverride: ""

## Platforms

# Run the server in its node's network, for a control plane that can't reach pods' addresses.
hostNetwork: false
ports:
  # The port that the API server calls.
  webhook: 8443
  # The port of the kubelet's probes.
  probes: 11251
  # The port of the metrics.
  metrics: 8080
# Add a ResourceQuota for `priorityClassName`, without which GKE refuses a critical pod outside kube-system.
priorityClassQuota: false
# Keep the chart's pods out of Istio and Linkerd.
outsideServiceMesh: false
networkPolicy:
  # Add a NetworkPolicy that lets in only webhook calls, probes and Prometheus.
  enabled: false
  # The namespace that may read the metrics.
  metricsNamespace: monitoring
  # The ports that the server may call, besides DNS. Add your API server's if it has another, which
  # `kubectl get endpointslice kubernetes -n default` shows.
  apiServerPorts: [443, 6443, 8443]

## Scale-up

scaleUp:
  # Run the controller that gets gangs their nodes from the cluster's autoscaler. It needs Kubernetes 1.30,
  # has the server's values for verdicts, and gets a namespace of its own, `vc-admission-placeholders`.
  enabled: false
  # The copies of the controller. One leads, and another removes its placeholders in time if it dies.
  replicas: 2
  # The most placeholder pods at a time.
  maxPlaceholders: 2000
  # How long a gang may wait for its nodes.
  giveUpAfter: 15m
  # How long until a gang that was given up is first tried again.
  retryAfter: 5m
  # The controller's resources. There is no CPU limit, because a placeholder that goes late can buy a node.
  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 1Gi}}
  # Further flags for the controller, such as `[--kube-api-qps=100]`.
  extraArgs: []

## Limits on running work

# Annotate new work with the user who submitted it. A limit for each user needs this.
stampSubmitter: true
dispatch:
  # Run the dispatcher, and hold Jobs that are over a Queue's limits on running work or that a ResourceQuota
  # has no room for. Turning it off, or uninstalling, frees them.
  enabled: false
  # The copies of the dispatcher. One leads.
  replicas: 2
  # The dispatcher's resources.
  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 1Gi}}
  # Further flags for the dispatcher, such as `[--kube-api-qps=100]`.
  extraArgs: []

## Monitoring

monitoring:
  # Add a ServiceMonitor and the alerts. They need the Prometheus Operator.
  enabled: false
  # The labels by which your Prometheus picks them, such as `{release: kube-prometheus-stack}`.
  labels: {}
dashboard:
  # Add the Grafana dashboard, in a ConfigMap.
  enabled: false
  # The labels by which Grafana's sidecar picks it.
  labels: {grafana_dashboard: "1"}
