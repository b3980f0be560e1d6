# A Namespace's annotation lists the priority classes that its Jobs and their tasks may name:
#   kubectl annotate namespace research vc-admission/priority-classes=low,normal
# A Namespace without it is not restricted. An old object may keep the classes that it has.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: volcano-priority-classes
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
    - name: annotation
      expression: namespaceObject.metadata.?annotations[?'vc-admission/priority-classes']
    - name: allowed
      expression: variables.annotation.orValue('').split(',').map(name, name.trim())
    # The Job specs in the object, and then those in the old object, of which a create has none.
    - name: specs
      expression: >-
        [dyn(object), dyn(oldObject)].map(o,
          o == null ? [] :
          o.kind == 'JobFlow' ? o.?spec.?flows.orValue([]).map(f, f.?patch.?jobSpec.orValue({})) :
          o.kind == 'CronJob' ? [o.?spec.?jobTemplate.?spec.orValue({})] : [o.?spec.orValue({})])
    # The classes in the object, and in the old object. Joining and splitting flattens the nested lists.
    - name: classes
      expression: >-
        variables.specs.map(specs, specs.map(s, ([string(s.?priorityClassName.orValue(''))] +
          s.?tasks.orValue([]).map(t, string(t.?template.?spec.?priorityClassName.orValue('')))).join(' '))
            .join(' ').split(' '))
    - name: refused
      expression: >-
        variables.classes[0] == variables.classes[1] ? [] : variables.classes[0].filter(name,
          name != '' && !(name in variables.allowed) && !(name in variables.classes[1]))
  validations:
    - expression: "!variables.annotation.hasValue() || size(variables.refused) == 0"
      messageExpression: >-
        'the priority class ' + string(variables.refused[0]) + ' is not allowed in this namespace; use none, or one of [' +
        variables.allowed.join(', ') + ']'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: volcano-priority-classes
spec:
  policyName: volcano-priority-classes
  validationActions: [Deny]  # [Warn] for a trial
