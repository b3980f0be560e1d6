# Warnings for Ray's objects that name no queue. Add it if KubeRay has --batch-scheduler=volcano.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission}
    path: hooks.yaml
