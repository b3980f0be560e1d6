apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: vc-admission
webhooks:
  # UPDATE puts back the defaults that a second `kubectl apply` drops.
  - name: mutate.jobs.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /jobs/mutate, port: 443}
    rules:
      - apiGroups: [batch.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobs]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [volcano-system, kube-system]}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
  - name: mutate.podgroups.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /podgroups/mutate, port: 443}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [CREATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [volcano-system, kube-system]}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
  - name: mutate.queues.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /queues/mutate, port: 443}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [queues]
        operations: [CREATE]
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: vc-admission
webhooks:
  - name: validate.jobs.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /jobs/validate, port: 443}
    rules:
      - apiGroups: [batch.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobs]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [volcano-system, kube-system]}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
  # The scheduler writes a PodGroup's status as a whole-object update, so updates are not hooked.
  - name: validate.podgroups.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /podgroups/validate, port: 443}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [CREATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [volcano-system, kube-system]}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
  - name: validate.queues.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /queues/validate, port: 443}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [queues]
        operations: [CREATE, UPDATE, DELETE]
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
  - name: validate.pods.vc-admission.volcano.sh
    clientConfig:
      service: {namespace: volcano-system, name: vc-admission, path: /pods/validate, port: 443}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    # Other schedulers' pods never depend on this server. Keep the list equal to --scheduler-name.
    matchConditions:
      - name: volcano-pods-only
        expression: has(object.spec.schedulerName) && object.spec.schedulerName in ["volcano"]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [volcano-system, kube-system]}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
