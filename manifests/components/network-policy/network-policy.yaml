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
  policyTypes: [Ingress, Egress]
  ingress:
    # No selector can name the API server or the kubelet. If you know their addresses, add an ipBlock.
    - ports:
        - port: 8443
        - port: 11251
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: 8080
  egress:
    # The API server's usual ports; `kubectl get endpointslice kubernetes -n default` shows yours.
    - ports:
        - port: 443
        - port: 6443
        - port: 8443
    # Some managed clusters give pods the API server's address as a host name.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
