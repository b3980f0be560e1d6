# Resource groups and the queue-allocation gate. A group can claim any scheduler's pod, so with this,
# every pod outside the namespaces below depends on the server.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - configmap.yaml
patches:
  - target: {kind: Deployment, name: vc-admission}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --admission-conf=/etc/vc-admission/conf/admission.conf
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: conf, mountPath: /etc/vc-admission/conf, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: conf, configMap: {name: vc-admission}}
  - target: {kind: MutatingWebhookConfiguration, name: vc-admission}
    path: hook.yaml
