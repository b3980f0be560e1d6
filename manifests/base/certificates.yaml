# A self-signed leaf would change the trust root at each renewal, so a long-lived CA signs it.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: vc-admission-self-signed
  namespace: volcano-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vc-admission-ca
  namespace: volcano-system
spec:
  isCA: true
  commonName: vc-admission CA
  secretName: vc-admission-ca
  duration: 87600h0m0s
  # Longer than a leaf's whole life, so that no leaf outlives its CA.
  renewBefore: 8760h0m0s
  # With the same key, a renewed CA still vouches for the leaf that pods are serving.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: vc-admission-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: vc-admission-ca
  namespace: volcano-system
spec:
  ca:
    secretName: vc-admission-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vc-admission
  namespace: volcano-system
spec:
  dnsNames: [vc-admission.volcano-system.svc]
  secretName: vc-admission-tls
  duration: 2160h0m0s
  renewBefore: 720h0m0s
  usages: [digital signature, server auth]
  # The API server never resumes a TLS session, so each connection costs a signature.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: vc-admission-ca}
