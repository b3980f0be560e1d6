# A trial: the server admits everything unchanged, and a failed call to it is ignored.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: vc-admission}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --shadow
  # Only a replacement can reach every hook in a list, and it takes its value from a field.
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: vc-admission
        namespace: volcano-system
        annotations:
          failure-policy: Ignore
replacements:
  - source: {kind: Deployment, name: vc-admission, fieldPath: metadata.annotations.failure-policy}
    targets:
      - select: {group: admissionregistration.k8s.io, name: vc-admission}
        fieldPaths: [webhooks.*.failurePolicy]
