# Right outcome: refused, naming the field, on create and on update.
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: undecodable
spec:
  minMember: 1
  minResources: {cpu: "1e1.5"}
