# Rule modes from policy.yaml, which the server reloads when it changes. See docs/queues.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: vc-admission-policy
    namespace: volcano-system
    files:
      - policy.yaml
    options:
      # With a suffix, each edit would rename the ConfigMap and restart the pods.
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: vc-admission
patches:
  - target: {kind: Deployment, name: vc-admission}
    # A subPath mount would never see an edit.
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --policy=/etc/vc-admission/policy/policy.yaml
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: policy, mountPath: /etc/vc-admission/policy, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: policy, configMap: {name: vc-admission-policy}}
