# Warnings for the MPI operator's MPIJobs. Add it if that operator has --gang-scheduling=volcano.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission}
    path: hooks.yaml
