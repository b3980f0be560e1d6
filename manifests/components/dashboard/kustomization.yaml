apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: vc-admission-dashboard
    namespace: volcano-system
    files:
      - vc-admission.json
    options:
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: vc-admission
        # Grafana's sidecar loads the ConfigMaps that have this label.
        grafana_dashboard: "1"
