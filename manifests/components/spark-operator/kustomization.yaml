# Warnings for every SparkApplication. Add it if their operator has --default-batch-scheduler=volcano.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission}
    path: hooks.yaml
