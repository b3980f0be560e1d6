"""The checks of a pod template, one topic a file. `admission.kube.template` runs them."""
