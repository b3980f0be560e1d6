# The dispatcher, which holds Jobs that are over a limit or a quota. See docs/queues.md.
# Under an overlay's `namespace:`, patch that namespace into --dispatcher and --lease-namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - deployment.yaml
patches:
  - target: {kind: Deployment, name: vc-admission}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --dispatcher=system:serviceaccount:volcano-system:vc-admission-dispatch
