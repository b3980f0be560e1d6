apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - flow-control.yaml
  - disruption-budget.yaml
patches:
  - target: {kind: Deployment, labelSelector: app=volcano-admission}
    path: deployment.yaml
  # The last of a repeated flag counts. Each path for Volcano's kinds is served, so that hooks/ finds its own.
  - target: {kind: Deployment, labelSelector: app=volcano-admission}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --enabled-admission=/jobs/mutate,/jobs/validate,/podgroups/mutate,/podgroups/validate,/queues/mutate,/queues/validate,/pods/mutate,/pods/validate,/cronjobs/validate,/jobflows/validate,/hypernodes/validate,/jobtemplates/validate,/commands/validate
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --healthz-address=:11251
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --metrics-address=:8080
  - target: {kind: Job, labelSelector: app=volcano-admission-init}
    path: init-job.yaml
