# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: vc-admission
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - ports:
    - port: 8443
      protocol: TCP
    - port: 11251
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
    ports:
    - port: 8080
      protocol: TCP
  egress:
  - ports:
    - port: 443
      protocol: TCP
    - port: 6443
      protocol: TCP
    - port: 8443
      protocol: TCP
  - ports:
    - port: 53
      protocol: UDP
    - port: 53
      protocol: TCP
