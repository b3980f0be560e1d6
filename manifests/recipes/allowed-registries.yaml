# Images have to come from these registries. An old object may keep the images that it has.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: volcano-allowed-registries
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
    # End each with a slash, or registry.example.com.evil.test would pass too.
    - name: prefixes
      expression: "['registry.example.com/', 'mirror.example.com/library/']"  # edit this
    # The Job specs in the object, and then those in the old object, of which a create has none.
    - name: specs
      expression: >-
        [dyn(object), dyn(oldObject)].map(o,
          o == null ? [] :
          o.kind == 'JobFlow' ? o.?spec.?flows.orValue([]).map(f, f.?patch.?jobSpec.orValue({})) :
          o.kind == 'CronJob' ? [o.?spec.?jobTemplate.?spec.orValue({})] : [o.?spec.orValue({})])
    # The images in the object, and in the old object. Joining and splitting flattens the nested lists.
    - name: images
      expression: >-
        variables.specs.map(specs, specs.map(s, s.?tasks.orValue([]).map(t,
          (t.?template.?spec.?initContainers.orValue([]) + t.?template.?spec.?containers.orValue([]))
            .map(c, string(c.?image.orValue(''))).join(' ')).join(' ')).join(' ').split(' '))
    - name: refused
      expression: >-
        variables.images[0] == variables.images[1] ? [] : variables.images[0].filter(image,
          image != '' && !variables.prefixes.exists(p, image.startsWith(p)) && !(image in variables.images[1]))
  validations:
    - expression: size(variables.refused) == 0
      messageExpression: >-
        'the image ' + string(variables.refused[0]) + ' is not from an allowed registry; use one under ' +
        variables.prefixes.join(' or ')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: volcano-allowed-registries
spec:
  policyName: volcano-allowed-registries
  validationActions: [Deny]  # [Warn] for a trial
