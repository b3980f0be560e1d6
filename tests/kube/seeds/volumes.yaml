# Valid templates that between them have every kind of volume.
projections:
  spec:
    containers:
      - {name: main, image: "python:3.12", volumeMounts: [{name: all, mountPath: /etc/job}]}
    volumes:
      - name: all
        projected:
          defaultMode: 288
          sources:
            - serviceAccountToken: {audience: vault, expirationSeconds: 3600, path: token}
            - configMap: {name: roots, optional: true, items: [{key: ca.crt, path: ca.crt}]}
            - secret: {name: bucket, items: [{key: id, path: s3/id, mode: 256}]}
            - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
      - name: info
        downwardAPI:
          defaultMode: 420
          items:
            - {path: labels, mode: 292, fieldRef: {fieldPath: metadata.labels}}
            - {path: memory, resourceFieldRef: {containerName: main, resource: limits.memory, divisor: 1Mi}}

claims:
  spec:
    containers:
      - name: main
        image: fio:3
        volumeMounts: [{name: bucket, mountPath: /bucket, mountPropagation: HostToContainer}]
        volumeDevices: [{name: scratch, devicePath: /dev/xvda}]
    volumes:
      - name: bucket
        csi:
          driver: s3.csi.example.com
          readOnly: true
          fsType: fuse
          volumeAttributes: {bucket: data}
          nodePublishSecretRef: {name: bucket}
      - name: scratch
        ephemeral:
          volumeClaimTemplate:
            metadata: {labels: {use: scratch}, annotations: {example.com/tier: fast}}
            spec:
              accessModes: [ReadWriteOnce]
              storageClassName: nvme
              volumeMode: Block
              volumeName: disk-1
              volumeAttributesClassName: gold
              selector: {matchLabels: {disk: nvme}}
              resources: {requests: {storage: 100Gi}, limits: {storage: 200Gi}}
              dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: base}
              dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: base}

network-storage:
  spec:
    containers: [{name: main, image: "busybox:1.36"}]
    volumes:
      - name: iscsi
        iscsi: {targetPortal: "san:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1, iscsiInterface: default,
                fsType: ext4, readOnly: true, portals: ["san2:3260"], chapAuthDiscovery: true, chapAuthSession: true,
                secretRef: {name: chap}, initiatorName: "iqn.2001-04.com.example:node"}
      - {name: fc, fc: {targetWWNs: [500a0982991b8dc5], lun: 2, fsType: xfs, readOnly: true}}
      - {name: fc-by-id, fc: {wwids: [3600508b400105e21]}}
      - {name: gluster, glusterfs: {endpoints: gluster, path: data, readOnly: true}}
      - name: rbd
        rbd: {monitors: ["ceph:6789"], image: data, fsType: ext4, pool: kube, user: admin, keyring: /etc/keyring,
              secretRef: {name: ceph}, readOnly: true}
      - name: cephfs
        cephfs: {monitors: ["ceph:6789"], path: /data, user: admin, secretFile: /etc/secret,
                 secretRef: {name: ceph}, readOnly: true}
      - name: flex
        flexVolume: {driver: example/lvm, fsType: ext4, secretRef: {name: lvm}, readOnly: true, options: {size: 1g}}
      - name: quobyte
        quobyte: {registry: "registry:7861", volume: data, readOnly: true, user: root, group: root, tenant: lab}
      - {name: git, gitRepo: {repository: "https://example.com/code.git", revision: main, directory: code}}

cloud-disks:
  spec:
    containers: [{name: main, image: "busybox:1.36"}]
    volumes:
      - {name: gce, gcePersistentDisk: {pdName: data, fsType: ext4, partition: 1, readOnly: true}}
      - {name: ebs, awsElasticBlockStore: {volumeID: vol-1, fsType: ext4, partition: 1, readOnly: true}}
      - {name: azure-file, azureFile: {secretName: azure, shareName: data, readOnly: true}}
      - name: azure-disk
        azureDisk: {diskName: data, diskURI: /subscriptions/1/disks/data, cachingMode: ReadOnly, fsType: ext4,
                    readOnly: true, kind: Managed}
      - {name: cinder, cinder: {volumeID: data, fsType: ext4, readOnly: true, secretRef: {name: cinder}}}
      - name: vsphere
        vsphereVolume: {volumePath: "[ds] data.vmdk", fsType: ext4, storagePolicyName: gold, storagePolicyID: "1"}
      - {name: photon, photonPersistentDisk: {pdID: data, fsType: ext4}}
      - {name: portworx, portworxVolume: {volumeID: data, fsType: ext4, readOnly: true}}
      - {name: flocker, flocker: {datasetName: data}}
      - {name: flocker-by-id, flocker: {datasetUUID: 1f3a}}
      - name: scaleio
        scaleIO: {gateway: "https://gateway.example.com", system: lab, secretRef: {name: sio}, sslEnabled: true,
                  protectionDomain: a, storagePool: b, storageMode: ThinProvisioned, volumeName: data,
                  fsType: xfs, readOnly: true}
      - name: storageos
        storageos: {volumeName: data, volumeNamespace: lab, fsType: ext4, readOnly: true, secretRef: {name: sos}}
