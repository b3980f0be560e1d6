# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: vc-admission-self-signed
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: vc-admission-ca
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  ca:
    secretName: vc-admission-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vc-admission-ca
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  isCA: true
  commonName: vc-admission CA
  secretName: vc-admission-ca
  duration: 87600h0m0s
  renewBefore: 8760h0m0s
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: vc-admission-self-signed
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  dnsNames:
  - vc-admission.volcano-system.svc
  secretName: vc-admission-tls
  duration: 2160h0m0s
  renewBefore: 720h0m0s
  usages:
  - digital signature
  - server auth
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: vc-admission-ca
