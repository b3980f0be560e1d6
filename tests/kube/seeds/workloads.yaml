# Valid templates of the kinds that batch users write.
pytorch:
  metadata:
    labels: {app: resnet, app.kubernetes.io/component: worker}
    annotations: {prometheus.io/scrape: "true", sidecar.istio.io/inject: "false"}
  spec:
    restartPolicy: OnFailure
    schedulerName: volcano
    priorityClassName: training
    serviceAccountName: trainer
    nodeSelector: {nvidia.com/gpu.product: A100}
    imagePullSecrets: [{name: registry}]
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
    containers:
      - name: pytorch
        image: pytorch:2.4
        imagePullPolicy: IfNotPresent
        command: [torchrun, train.py]
        args: [--epochs=90]
        workingDir: /workspace
        ports: [{name: rendezvous, containerPort: 29500, protocol: TCP}]
        env:
          - {name: NCCL_DEBUG, value: INFO}
          - {name: OMP_NUM_THREADS, value: "8"}
          - {name: POD_IP, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
          - {name: API_KEY, valueFrom: {secretKeyRef: {name: tracking, key: api-key, optional: true}}}
        resources:
          requests: {cpu: "8", memory: 32Gi, nvidia.com/gpu: 4}
          limits: {cpu: "16", memory: 32Gi, nvidia.com/gpu: 4}
        volumeMounts:
          - {name: shm, mountPath: /dev/shm}
          - {name: data, mountPath: /data, readOnly: true, subPath: imagenet}
    volumes:
      - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}
      - {name: data, persistentVolumeClaim: {claimName: datasets, readOnly: true}}

mpi:
  spec:
    hostNetwork: true
    hostIPC: true
    dnsPolicy: ClusterFirstWithHostNet
    restartPolicy: Never
    activeDeadlineSeconds: 86400
    containers:
      - name: worker
        image: openmpi:5
        ports:
          - {name: ssh, containerPort: 2222, hostPort: 2222}
          - {name: gossip, containerPort: 7946, hostPort: 7946, protocol: UDP, hostIP: 127.0.0.1}
        resources:
          requests: {cpu: 500m, ephemeral-storage: 1G}
          limits: {memory: 4Gi, hugepages-2Mi: 128Mi, rdma/hca: 1}
        securityContext: {privileged: true, capabilities: {add: [IPC_LOCK, CAP_SYS_ADMIN]}}
        readinessProbe: {tcpSocket: {port: ssh, host: localhost}, periodSeconds: 2, successThreshold: 2}
        volumeMounts:
          - {name: devices, mountPath: /dev/infiniband, mountPropagation: Bidirectional}
          - {name: keys, mountPath: /root/.ssh}
          - {name: home, mountPath: /home, subPathExpr: $(USER)}
    volumes:
      - {name: devices, hostPath: {path: /dev/infiniband, type: Directory}}
      - name: keys
        secret: {secretName: ssh, defaultMode: 384, optional: false, items: [{key: id, path: id_rsa, mode: 256}]}
      - {name: home, nfs: {server: files.example.com, path: /home, readOnly: false}}

sidecars:
  metadata: {name: ray, namespace: research, labels: {ray.io/node-type: head}}
  spec:
    terminationGracePeriodSeconds: 60
    shareProcessNamespace: true
    initContainers:
      - name: fetch
        image: busybox:1.36
        command: [sh, -c, cp -r /in /out]
        envFrom: [{prefix: S3_, secretRef: {name: bucket, optional: false}}, {configMapRef: {name: settings}}]
        volumeMounts: [{name: config, mountPath: /in}]
      - name: logs
        image: fluent-bit:3
        restartPolicy: Always
        ports: [{name: metrics, containerPort: 2020}]
        startupProbe: {grpc: {port: 2021, service: health}, failureThreshold: 30}
        lifecycle: {preStop: {exec: {command: [flush]}}}
    containers:
      - name: head
        image: ray:2.40
        terminationMessagePath: /tmp/last
        terminationMessagePolicy: FallbackToLogsOnError
        ports: [{name: gcs, containerPort: 6379}, {name: dashboard, containerPort: 8265, hostPort: 8265}]
        env:
          - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
          - {name: ROLE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['ray.io/node-type']"}}}
          - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: log.level}}}
        livenessProbe:
          httpGet: {path: /healthz, port: 8265, host: localhost, scheme: HTTP, httpHeaders: [{name: X-Probe, value: "1"}]}
          initialDelaySeconds: 30
          timeoutSeconds: 5
          terminationGracePeriodSeconds: 10
        readinessProbe: {exec: {command: [ray, status]}}
        lifecycle: {postStart: {httpGet: {path: /warm, port: dashboard}}, preStop: {tcpSocket: {port: 6379}}}
      - {name: shell, image: "busybox:1.36", stdin: true, stdinOnce: true, tty: true}
    volumes:
      - {name: config, configMap: {name: settings, defaultMode: 420, optional: true, items: [{key: a, path: conf/a.yaml}]}}

placement:
  metadata:
    labels: {job: etl}
    annotations: {controller.kubernetes.io/pod-deletion-cost: "100"}
  spec:
    containers: [{name: executor, image: "spark:3.5", resources: {requests: {cpu: 1.5, memory: 2G}}}]
    schedulingGates: [{name: example.com/quota}]
    readinessGates: [{conditionType: example.com/registered}]
    preemptionPolicy: Never
    priority: 10
    tolerations:
      - {key: spot, operator: Equal, value: "true", effect: PreferNoSchedule}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions:
                - {key: topology.kubernetes.io/zone, operator: In, values: [a, b]}
                - {key: example.com/cores, operator: Gt, values: ["16"]}
              matchFields: [{key: metadata.name, operator: NotIn, values: [node-7]}]
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 10, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: topology.kubernetes.io/zone
            labelSelector: {matchLabels: {role: driver}}
            namespaces: [research]
            namespaceSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector: {matchExpressions: [{key: job, operator: In, values: [etl]}]}
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        minDomains: 2
        nodeAffinityPolicy: Honor
        nodeTaintsPolicy: Ignore
        matchLabelKeys: [attempt]
        labelSelector: {matchLabels: {job: etl}}
      - {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}

hardened:
  metadata:
    annotations:
      container.apparmor.security.beta.kubernetes.io/main: runtime/default
      seccomp.security.alpha.kubernetes.io/pod: runtime/default
  spec:
    os: {name: linux}
    runtimeClassName: gvisor
    overhead: {cpu: 250m, memory: 120Mi}
    automountServiceAccountToken: false
    enableServiceLinks: false
    hostname: worker-0
    subdomain: workers
    setHostnameAsFQDN: true
    hostAliases: [{ip: 127.0.0.2, hostnames: [store.example.com]}]
    dnsPolicy: None
    dnsConfig:
      nameservers: [127.0.0.53, "::1"]
      searches: [research.svc.cluster.local]
      options: [{name: ndots, value: "2"}]
    securityContext:
      runAsUser: 1000
      runAsGroup: 1000
      runAsNonRoot: true
      fsGroup: 2000
      fsGroupChangePolicy: OnRootMismatch
      supplementalGroups: [44]
      seccompProfile: {type: RuntimeDefault}
      seLinuxOptions: {user: system_u, role: system_r, type: container_t, level: "s0:c1"}
      sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel.shmmax, value: "65536"}]
    containers:
      - name: main
        image: python:3.12
        securityContext:
          runAsUser: 1001
          runAsGroup: 0
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seLinuxOptions: {level: "s0:c2"}
          seccompProfile: {type: Localhost, localhostProfile: profiles/batch.json}

windows:
  spec:
    os: {name: windows}
    nodeName: render-3
    serviceAccount: render
    hostNetwork: true
    hostPID: false
    securityContext: {windowsOptions: {hostProcess: true, runAsUserName: NT AUTHORITY\SYSTEM}}
    containers:
      - name: render
        image: render:ltsc2022
        securityContext: {windowsOptions: {gmsaCredentialSpecName: farm, gmsaCredentialSpec: "{}"}}

# Valid from 1.30, which has the sleep action.
inference:
  metadata: {labels: {app: triton}}
  spec:
    terminationGracePeriodSeconds: 45
    containers:
      - name: server
        image: tritonserver:24.08
        ports: [{name: http, containerPort: 8000}, {name: grpc, containerPort: 8001}]
        resources: {limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: "1"}}
        startupProbe: {httpGet: {path: /v2/health/ready, port: http}, failureThreshold: 60}
        lifecycle: {preStop: {sleep: {seconds: 15}}}

# Fields that Kubernetes 1.29 doesn't know, or has gated off.
recent:
  spec:
    hostUsers: false
    hostnameOverride: worker.example.com
    workloadRef: {name: train, podGroup: workers, podGroupReplicaKey: "0"}
    resources: {limits: {cpu: "4", memory: 8Gi}}
    resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}, {name: nic, resourceClaimName: shared}]
    securityContext:
      appArmorProfile: {type: RuntimeDefault}
      supplementalGroupsPolicy: Strict
      seLinuxChangePolicy: Recursive
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: rack, labelSelector: {}, matchLabelKeys: [job], mismatchLabelKeys: [tenant]}
    initContainers:
      - name: proxy
        image: envoy:1.31
        restartPolicy: Always
        restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
    containers:
      - name: main
        image: vllm:0.6
        resources: {claims: [{name: gpu, request: large}]}
        resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
        lifecycle: {stopSignal: SIGINT}
        securityContext: {procMount: Unmasked, appArmorProfile: {type: Localhost, localhostProfile: batch}}
        env:
          - name: TOKEN
            valueFrom:
              # 1.34 has fileKeyRef gated off too, so alone it would leave the variable without a source.
              secretKeyRef: {name: hub, key: token}
              fileKeyRef: {volumeName: scratch, path: vars.env, key: TOKEN, optional: true}
        volumeMounts:
          - {name: model, mountPath: /model}
          - {name: trust, mountPath: /trust, readOnly: true, recursiveReadOnly: IfPossible}
    volumes:
      - {name: scratch, emptyDir: {}}
      - {name: model, image: {reference: "models/llm:1", pullPolicy: IfNotPresent}}
      - name: trust
        projected:
          sources:
            - clusterTrustBundle: {signerName: example.com/ca, labelSelector: {}, optional: true, path: ca.pem}
            - clusterTrustBundle: {name: roots, path: roots.pem}
            - podCertificate: {signerName: example.com/ca, keyType: ED25519, credentialBundlePath: id.pem}
            - podCertificate:
                signerName: example.com/ca
                keyType: ECDSAP256
                maxExpirationSeconds: 7200
                keyPath: tls.key
                certificateChainPath: tls.crt
                userAnnotations: {example.com/use: client}
