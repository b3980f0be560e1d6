# A cap on the replicas of a Job's tasks together. An old Job that is over it may shrink, but not grow.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: volcano-max-replicas
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [batch.volcano.sh, flow.volcano.sh]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [jobs, cronjobs, jobtemplates, jobflows]
  matchConditions:
    # Nobody would see a refusal of the controller. What it creates Jobs from is checked instead.
    - name: not-the-controller
      expression: request.userInfo.username != 'system:serviceaccount:volcano-system:volcano-controllers'
    - name: spec-is-new
      expression: oldObject == null || object.?spec != oldObject.?spec
  variables:
    - name: cap
      expression: "512"  # edit this
    # The Job specs in the object, and then those in the old object, of which a create has none.
    - name: specs
      expression: >-
        [dyn(object), dyn(oldObject)].map(o,
          o == null ? [] :
          o.kind == 'JobFlow' ? o.?spec.?flows.orValue([]).map(f, f.?patch.?jobSpec.orValue({})) :
          o.kind == 'CronJob' ? [o.?spec.?jobTemplate.?spec.orValue({})] : [o.?spec.orValue({})])
    # The replicas of the largest Job in the object, and in the old object.
    - name: replicas
      expression: >-
        variables.specs.map(specs,
          ([0] + specs.map(s, ([0] + s.?tasks.orValue([]).map(t, int(t.?replicas.orValue(0)))).sum())).max())
  validations:
    - expression: variables.replicas[0] <= variables.cap || variables.replicas[0] <= variables.replicas[1]
      messageExpression: >-
        'the tasks have ' + string(variables.replicas[0]) + ' replicas together; use at most ' + string(variables.cap)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: volcano-max-replicas
spec:
  policyName: volcano-max-replicas
  validationActions: [Deny]  # [Warn] for a trial
