# All that `nodefit explain` needs to answer about the pods of one namespace.
#
#   kubectl apply -n shop -f rbac-namespace.yaml
#   kubectl create rolebinding nodefit-explain -n shop --role=nodefit-explain --group=shop-team
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodefit-explain
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list]
