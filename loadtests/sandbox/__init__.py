"""A real etcd and kube-apiserver on loopback, shared by the tests, the load tests and the demo."""
