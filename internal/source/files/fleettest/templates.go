package fleettest

import (
	"fmt"
	"strings"
)

func nodeTemplate() []byte {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Node","metadata":{"name":"node-%%self%%","uid":"%%uid%%",
"resourceVersion":"%%version%%","creationTimestamp":"%%time0%%","annotations":{"node.alpha.kubernetes.io/ttl":"0"},
"labels":{"kubernetes.io/hostname":"node-%%self%%","kubernetes.io/os":"linux","kubernetes.io/arch":"amd64",
"topology.kubernetes.io/zone":"zone-a","node.kubernetes.io/instance-type":"general-64"}},
"spec":{"providerID":"cloud://zone-a/node-%%self%%"},
"status":{"capacity":%[1]s,"allocatable":%[1]s,"addresses":[{"type":"InternalIP","address":"10.%%ip%%"}],
"conditions":[%[2]s],"images":[%[3]s],"features":{"supplementalGroupsPolicy":true},
"nodeInfo":{"architecture":"amd64","operatingSystem":"linux","kubeletVersion":"v1.37.2","kernelVersion":"6.12.0",
"containerRuntimeVersion":"containerd://2.1.0","osImage":"Linux","bootID":"%%uid%%","machineID":"m%%id0%%"}}}`,
		`{"cpu":"64","memory":"263921664Ki","ephemeral-storage":"500Gi","hugepages-2Mi":"0","pods":"110"}`,
		each(`{"type":"@","status":"False","reason":"KubeletHasNo@","message":"kubelet has no @",
"lastHeartbeatTime":"%time3%","lastTransitionTime":"%time1%"}`, "MemoryPressure DiskPressure PIDPressure")+
			`,{"type":"Ready","status":"True","reason":"KubeletReady","lastTransitionTime":"%time2%"}`,
		each(`{"names":["registry.example/@:sha256:%id1%","registry.example/@:1.0"],"sizeBytes":123456789}`, "a b c d e f g h i j k l"))
}

func podTemplate() []byte {
	return []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"app-%app%-%revision%-%suffix%",
"generateName":"app-%app%-%revision%-","namespace":"team-%team%","uid":"%uid%","resourceVersion":"%version%",
"generation":1,"creationTimestamp":"%time0%",
"labels":{"app.kubernetes.io/name":"app-%app%","app.kubernetes.io/instance":"app-%app%-production",
"app.kubernetes.io/managed-by":"Helm","app.kubernetes.io/version":"4.12.1","pod-template-hash":"%revision%","team":"team-%team%"},
"annotations":{"checksum/config":"c%id2%","prometheus.io/scrape":"true","prometheus.io/port":"9090",
"description":"Serves the storefront's catalogue and search pages for one region, and keeps a warm cache of the most visited products.",
"k8s.v1.cni.cncf.io/network-status":"[{\n  \"name\": \"default\",\n  \"ips\": [\"10.%ip%\"],\n  \"default\": true\n}]\n"},
"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"app-%app%-%revision%","uid":"%owner%",
"controller":true,"blockOwnerDeletion":true}]},
"spec":{"nodeName":"node-%node%","nodeSelector":{"kubernetes.io/os":"linux"},"dnsPolicy":"ClusterFirst",
"enableServiceLinks":true,"preemptionPolicy":"PreemptLowerPriority","priority":0,"restartPolicy":"Always",
"schedulerName":"default-scheduler","serviceAccount":"app-%app%","serviceAccountName":"app-%app%",
"securityContext":{"fsGroup":1000,"runAsNonRoot":true},"terminationGracePeriodSeconds":30,
"tolerations":[` + each(`{"key":"node.kubernetes.io/@","operator":"Exists","effect":"NoExecute","tolerationSeconds":300}`, "not-ready unreachable") + `],
"containers":[` + each(container, "app proxy") + `],
"volumes":[{"name":"config","configMap":{"name":"app-%app%","defaultMode":420}},{"name":"tmp","emptyDir":{}},
{"name":"kube-api-access-%suffix%","projected":{"defaultMode":420,"sources":[
{"serviceAccountToken":{"expirationSeconds":3607,"path":"token"}},
{"configMap":{"name":"kube-root-ca.crt","items":[{"key":"ca.crt","path":"ca.crt"}]}},
{"downwardAPI":{"items":[{"path":"namespace","fieldRef":{"apiVersion":"v1","fieldPath":"metadata.namespace"}}]}}]}}]},
"status":{"phase":"Running","qosClass":"Burstable","observedGeneration":1,"startTime":"%time1%",
"hostIP":"10.0.0.1","hostIPs":[{"ip":"10.0.0.1"}],"podIP":"10.%ip%","podIPs":[{"ip":"10.%ip%"}],
"conditions":[` + each(`{"type":"@","status":"True","observedGeneration":1,"lastProbeTime":null,"lastTransitionTime":"%time3%"}`,
		"PodReadyToStartContainers Initialized Ready ContainersReady PodScheduled") + `],
"containerStatuses":[` + strings.Replace(each(containerStatus, "app proxy"), "%id0%", "%id3%", 1) + `]}}`)
}

const (
	requests  = `{"cpu":"%cpu%m","memory":"%memory%Mi"}`
	resources = `{"requests":` + requests + `,"limits":{"memory":"2Gi"}}`
	probe     = `{"httpGet":{"path":"/healthz","port":8080,"scheme":"HTTP"},"failureThreshold":3,"periodSeconds":10,"successThreshold":1,"timeoutSeconds":1}`

	container = `{"name":"@","image":"registry.example/team-%team%/@:4.12.1","imagePullPolicy":"IfNotPresent",
"args":["--config=/etc/@/config.yaml","--log-level=info"],"ports":[{"name":"@","containerPort":8080,"protocol":"TCP"}],
"env":[{"name":"POD_NAME","valueFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"metadata.name"}}},
{"name":"DATABASE_URL","value":"postgres://app-%app%.team-%team%.svc:5432/store"},{"name":"REGION","value":"zone-a"},
{"name":"OTEL_EXPORTER_OTLP_ENDPOINT","value":"http://collector.observability.svc.cluster.local:4317"},
{"name":"OTEL_RESOURCE_ATTRIBUTES","value":"service.name=app-%app%,service.namespace=team-%team%,deployment.environment=production"},
{"name":"NODE_NAME","valueFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"spec.nodeName"}}},{"name":"LOG_FORMAT","value":"json"},
{"name":"TOKEN","valueFrom":{"secretKeyRef":{"name":"app-%app%","key":"token"}}}],
"resources":` + resources + `,"livenessProbe":` + probe + `,"readinessProbe":` + probe + `,
"securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true},
"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File",
"volumeMounts":[{"name":"config","mountPath":"/etc/@"},{"name":"tmp","mountPath":"/tmp"},
{"name":"kube-api-access-%suffix%","mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","readOnly":true}]}`

	containerStatus = `{"name":"@","ready":true,"started":true,"restartCount":0,"containerID":"containerd://%id0%",
"image":"registry.example/team-%team%/@:4.12.1","imageID":"registry.example/team-%team%/@:sha256:%id1%",
"state":{"running":{"startedAt":"%time2%"}},"lastState":{},"allocatedResources":` + requests + `,"resources":` + resources + `,
"user":{"linux":{"uid":1000,"gid":1000,"supplementalGroups":[1000]}},
"volumeMounts":[{"name":"config","mountPath":"/etc/@"},{"name":"tmp","mountPath":"/tmp"},
{"name":"kube-api-access-%suffix%","mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","readOnly":true,"recursiveReadOnly":"Disabled"}]}`
)

// each repeats a JSON value with each word in place of @.
func each(value, words string) string {
	var values []string
	for word := range strings.FieldsSeq(words) {
		values = append(values, strings.ReplaceAll(value, "@", word))
	}
	return strings.Join(values, ",")
}
