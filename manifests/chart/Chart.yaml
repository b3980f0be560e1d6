apiVersion: v2
name: vc-admission
description: An admission webhook for Volcano that answers from informer caches
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.29.0-0"
keywords: [volcano, admission, webhook, batch]
