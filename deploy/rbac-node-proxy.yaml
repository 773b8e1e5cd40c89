# Lets nodefit read each kubelet's configuration (/configz).
#
# WARNING: get on nodes/proxy is not read-only. It also permits exec in every
# container on every node, past admission control. Grant it only to those who
# may be root on the nodes. Without it, nodefit assumes the kubelet's defaults
# and says so.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodefit-node-proxy
rules:
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
