# Each case gives fields of the one `container`, of the `spec`, of the one `volume` or of the `metadata`.
# It `says` its findings, or `warns` with advisory ones; with neither, it is clean.
metadata:
  - metadata: {labels: {app: a b}}
    says: ['metadata.labels["app"]: "a b" is not valid; use at most 63 letters']
  - metadata: {annotations: {a/b/c: ""}}
    says: ['metadata.annotations["a/b/c"]: "a/b/c" is not valid']
  - metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "+1"}}
    says: ['metadata.annotations["controller.kubernetes.io/pod-deletion-cost"]: "+1" is not valid']
  - metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/x: unconfined}}
    says: ['metadata.annotations["container.apparmor.security.beta.kubernetes.io/x"]: no container is named "x"']
  - metadata: {name: Not A Name, annotations: {Example.COM/a: "", controller.kubernetes.io/pod-deletion-cost: "-007"}}
containers:
  - spec: {containers: []}
    says: ["spec.containers: is empty; a pod needs at least one container"]
  - container: {image: "", imagePullPolicy: always}
    says:
      - "spec.containers[0].image: is not set; give the image to run"
      - 'spec.containers[0].imagePullPolicy: "always" is not known; use Always, IfNotPresent or Never'
  - spec: {initContainers: [{name: main, image: a, startupProbe: {grpc: {port: 1}}}]}
    says:
      - 'spec.initContainers[0].name: "main" is taken by another container; give each its own'
      - "spec.initContainers[0].startupProbe: is only for sidecars"
  - spec: {ephemeralContainers: [{name: debug, image: a}]}
    says: ["spec.ephemeralContainers: can only be added to a running pod"]
  - container: {image: " a ", restartPolicy: Never, fromTheFuture: 1}
ports:
  - container: {ports: [{containerPort: 80}, {containerPort: 70000, name: "80"}]}
    says:
      - 'spec.containers[0].ports[1].name: "80" is not valid'
      - "spec.containers[0].ports[1].containerPort: 70000 is out of range; use 1 to 65535"
  - container: {ports: [{containerPort: 1, hostPort: 1}, {containerPort: 2, hostPort: 1, protocol: TCP}]}
    says: ['spec.containers[0].ports[1].hostPort: "1" is taken by another port']
  - {spec: {hostNetwork: true}, container: {ports: [{containerPort: 1, hostPort: 2}]},
     says: ["spec.containers[0].ports[0].hostPort: 2 is not containerPort 1"]}
  - {spec: {hostNetwork: true}, container: {ports: [{containerPort: 1}, {containerPort: 1}]}}
  - spec: {hostNetwork: true, initContainers: [{name: a, image: a, ports: [{containerPort: 1, hostPort: 2}]}]}
env:
  - container: {env: [{name: KEY=hunter2}]}
    says: ['spec.containers[0].env[0].name: "KEY=..." is not valid']
  - container: {env: [{name: A, value: hunter2, valueFrom: {fieldRef: {fieldPath: status.phase}}}]}
    says:
      - 'spec.containers[0].env[0].valueFrom.fieldRef.fieldPath: "status.phase" is not known; use metadata.name'
      - "spec.containers[0].env[0]: sets value and valueFrom; keep only one"
  - container: {envFrom: [{prefix: A}]}
    says: ["spec.containers[0].envFrom[0]: sets none of configMapRef, secretRef; set one"]
  - container: {env: [{name: 1 odd name}, {name: A}, {name: A}], envFrom: [{secretRef: {name: a_-}}]}
resources:
  - container: {resources: {requests: {cpu: 2}, limits: {cpu: 1500m}}}
    says: ['spec.containers[0].resources.requests["cpu"]: "2" is more than the limit "1500m"']
  - container: {resources: {limits: {gpu: 1, memory: 1GB, nvidia.com/gpu: 0.5}}}
    says:
      - 'spec.containers[0].resources.limits["gpu"]: "gpu" is not a container''s resource'
      - 'spec.containers[0].resources.limits["memory"]: "1GB" is not a quantity'
      - 'spec.containers[0].resources.limits["nvidia.com/gpu"]: "0.5" is a fraction'
  - container: {resources: {requests: {nvidia.com/gpu: 1}}}
    says: ['spec.containers[0].resources.requests["nvidia.com/gpu"]: "1" has no limit']
  - container: {resources: {limits: {hugepages-2Mi: 3Mi}}}
    says:
      - 'spec.containers[0].resources.limits["hugepages-2Mi"]: "3Mi" is not a whole number of pages'
      - "spec.containers[0].resources: has huge pages alone"
  - container: {resources: {requests: {cpu: 900u, a.io/b: 1000m}, limits: {cpu: 100u, a.io/b: "0.9999"}}}
  - container: {resources: {claims: [{name: gpu}]}}
    warns: ['spec.containers[0].resources.claims[0].name: spec.resourceClaims has no "gpu"']
  - spec: {resources: {limits: {nvidia.com/gpu: 1}}}
    warns: ['spec.resources.limits["nvidia.com/gpu"]: can''t be set for a whole pod']
probes:
  - container: {livenessProbe: {httpGet: {port: "80"}, successThreshold: 2}}
    says:
      - 'spec.containers[0].livenessProbe.httpGet.port: "80" is not valid; use an unquoted number'
      - "spec.containers[0].livenessProbe.successThreshold: 2 is only for readiness probes; use 1"
  - container: {readinessProbe: {exec: {command: [a]}, grpc: {port: 1}}}
    says: ["spec.containers[0].readinessProbe: sets exec and grpc; keep only one"]
  - container: {lifecycle: {preStop: {sleep: {seconds: 31}}}}
    says: ["spec.containers[0].lifecycle.preStop.sleep.seconds: 31 is outside the pod's grace period; use 1 to 30"]
  - container: {lifecycle: {preStop: {sleep: {seconds: 0}}}}
  - spec: {initContainers: [{name: a, image: a, lifecycle: {stopSignal: SIGINT}}]}
mounts:
  - {volume: {}, container: {volumeMounts: [{name: date, mountPath: /a, subPath: ../b}]},
     says: ['spec.containers[0].volumeMounts[0].name: spec.volumes has no "date"; add it, or use one of "data"',
            'spec.containers[0].volumeMounts[0].subPath: "../b" leaves its folder']}
  - {volume: {}, container: {volumeDevices: [{name: data, devicePath: /dev/a}]},
     says: ['spec.containers[0].volumeDevices[0].name: "data" can''t be a block device']}
  - {volume: {}, container: {volumeMounts: [{name: data, mountPath: /a, recursiveReadOnly: Enabled}]},
     warns: ['spec.containers[0].volumeMounts[0].recursiveReadOnly: "Enabled" needs a read-only mount']}
  - {volume: {}, container: {volumeMounts: [{name: data, mountPath: "c:a", subPath: ..b}]}}
  - {volume: {image: {}, nfs: {}}, container: {volumeMounts: [{name: data}]}}
volumes:
  - volume: {emptyDir: {}, hostPath: {path: /a}}
    says: ["spec.volumes[0]: sets hostPath and emptyDir; keep only one"]
  - volume: {secret: {secretName: a, defaultMode: 644}}
    says: ["spec.volumes[0].secret.defaultMode: 644 is not a file mode; use 0 to 511"]
  - volume: {nfs: {path: home}}
    says: ["spec.volumes[0].nfs.server: is not set", 'spec.volumes[0].nfs.path: "home" is not valid']
  - volume:
      projected: {sources: [{secret: {name: a, items: [{key: a, path: a}, {key: b, path: a}]}}]}
    says: ['spec.volumes[0].projected.sources[0].secret.items[1].path: "a" is taken by another file']
  - volume: {ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce]}}}}
    says: ['spec.volumes[0].ephemeral.volumeClaimTemplate.spec.resources.requests["storage"]: is not set']
  - volume: {projected: {sources: [{serviceAccountToken: {path: /token}}]}}
    warns: ['spec.volumes[0].projected.sources[0].serviceAccountToken.path: "/token" leaves its folder']
  - volume: {fromTheFuture: {}}
  - volume: {downwardAPI: {items: [{path: a, fieldRef: {fieldPath: "metadata.annotations['A.b/c']"}}]}}
  - volume: {projected: {sources: [{serviceAccountToken: {path: a}}, {serviceAccountToken: {path: a}}, {}]}}
affinity:
  - spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}}
    says: ["spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: is not set"]
  - spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: a, labelSelector: {matchExpressions: [{key: a, operator: In}]}}
    says:
      - "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector\
         .matchExpressions[0].values: is empty; In needs at least one value"
  - spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: a, operator: Gt, values: [a b]}]}}
tolerations:
  - spec: {tolerations: [{value: a}]}
    says: ["spec.tolerations[0].key: is not set; give a taint's key, or use the operator Exists"]
  - spec: {tolerations: [{operator: Exists, effect: NoSchedule, tolerationSeconds: 0}]}
    says: ['spec.tolerations[0].effect: "NoSchedule" takes no tolerationSeconds']
spread:
  - spec: {topologySpreadConstraints: [{topologyKey: a b, whenUnsatisfiable: ScheduleAnyway, minDomains: 2}]}
    says:
      - "spec.topologySpreadConstraints[0].maxSkew: 0 is out of range; use 1 or more"
      - "spec.topologySpreadConstraints[0].minDomains: 2 means nothing with ScheduleAnyway"
security:
  - container: {securityContext: {privileged: true, allowPrivilegeEscalation: false}}
    says: ["spec.containers[0].securityContext.allowPrivilegeEscalation: false contradicts privileged"]
  - spec: {hostNetwork: true, securityContext: {runAsUser: -1, sysctls: [{name: net.core.somaxconn}]}}
    says:
      - "spec.securityContext.runAsUser: -1 is out of range"
      - 'spec.securityContext.sysctls[0].name: "net.core.somaxconn" would change the node'
  - {spec: {os: {name: windows}}, container: {securityContext: {runAsUser: 0}},
     says: ["spec.containers[0].securityContext.runAsUser: does not apply when spec.os.name is windows"]}
  - spec: {securityContext: {appArmorProfile: {type: Localhost}}}
    warns: ["spec.securityContext.appArmorProfile.localhostProfile: is not set"]
  - container: {securityContext: {allowPrivilegeEscalation: false, capabilities: {add: [SYS_ADMIN]}}}
  - spec: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: ""}}}
  - spec: {hostIPC: true, securityContext: {sysctls: [{name: fs.mqueue/a}]}}
dns:
  - spec: {dnsPolicy: None}
    says: ["spec.dnsConfig.nameservers: is not set; give at least one, since dnsPolicy is None"]
  - spec: {hostAliases: [{ip: "::1%lo"}]}
    says: ['spec.hostAliases[0].ip: "::1%lo" is not valid; use an IPv4 or IPv6 address']
  - spec: {dnsConfig: {nameservers: [127.000.0.01, "::ffff:127.0.0.01", "00000::1"], searches: [., _a.b_c.d.]}}
settings:
  - spec: {restartPolicy: never, serviceAccount: A}
    says: ['spec.restartPolicy: "never" is not known', 'spec.serviceAccount: "A" is not valid']
  - spec: {schedulingGates: [{name: a}, {name: a}]}
    says: ['spec.schedulingGates[1].name: "a" is taken by another gate']
  - spec: {serviceAccount: A, serviceAccountName: a, imagePullSecrets: [{}], schedulerName: Not A Name}
