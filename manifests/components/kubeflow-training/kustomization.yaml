# Warnings for Kubeflow's training jobs. Add it if their operator has --gang-scheduler-name=volcano.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission}
    path: hooks.yaml
