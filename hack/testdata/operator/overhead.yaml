apiVersion: v1
kind: Node
metadata: {name: worker}
status:
  nodeInfo: {kubeletVersion: v1.37.2, operatingSystem: linux}
  capacity: {cpu: 4, memory: 8Gi, pods: 110}
  allocatable: {cpu: 4, memory: 8Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: sandboxed, namespace: default, uid: sandboxed, generation: 1}
spec:
  nodeName: worker
  overhead: {cpu: 1}
  containers: [{name: app, image: app, resources: {requests: {cpu: 1}}}]
status:
  phase: Running
  allocatedResources: {cpu: 2}
  resources: {requests: {cpu: 2}}
  containerStatuses: [{name: app, allocatedResources: {cpu: 1}, resources: {requests: {cpu: 1}}, state: {running: {}}}]
