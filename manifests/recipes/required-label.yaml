# New work needs a label. An old object without it can still be updated.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: volcano-required-label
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
  variables:
    - name: label
      expression: "'team'"  # edit this
    - name: hasLabel
      expression: object.metadata.?labels[?variables.label].orValue('') != ''
    - name: oldAndUnlabelled
      expression: oldObject != null && oldObject.metadata.?labels[?variables.label].orValue('') == ''
  validations:
    - expression: variables.hasLabel || variables.oldAndUnlabelled
      messageExpression: "'metadata.labels: add the label ' + variables.label + ', with a value'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: volcano-required-label
spec:
  policyName: volcano-required-label
  validationActions: [Deny]  # [Warn] for a trial
