package lifecycle_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodefit/nodefit/lifecycle"
)

const (
	taint        = `spec: {taints: [{key: level, value: "5", effect: NoExecute}]}`
	confined     = `spec: {securityContext: {appArmorProfile: {type: RuntimeDefault}}}`
	podLevel     = `spec: {resources: {requests: {cpu: 1}}}`
	strictGroup  = `spec: {securityContext: {supplementalGroupsPolicy: Strict}}`
	restartsAll  = `spec: {containers: [{name: app, restartPolicyRules: [{action: RestartAllContainers}]}]}`
	sidecar      = `spec: {initContainers: [{name: proxy, restartPolicy: Always}]}`
	pids         = `spec: {resources: {limits: {pids: 100}}}`
	declaresPIDs = `status: {declaredFeatures: [PerPodPIDLimit]}`
	compares     = `spec: {tolerations: [{key: level, operator: Gt, value: "3"}]}`
)

func sysctl(name string) string {
	return `spec: {securityContext: {sysctls: [{name: ` + name + `, value: "1"}]}}`
}
func port(fields string) string {
	return `spec: {containers: [{name: app, ports: [{` + fields + `}]}]}`
}

type checkCase struct {
	node, facts string
	pod         []string
	want        string
}

// checkCases run on a node where ns/old holds 3 CPUs and 127.0.0.1:80.
var checkCases = map[string][]checkCase{
	"NodePressure": {
		{condition("MemoryPressure"), "", nil, "reject: Evicted: The node had condition: [MemoryPressure]. "},
		{condition("MemoryPressure"), "", []string{requests("memory: 1")}, "admit"},
		{condition("MemoryPressure"), "", []string{`spec: {tolerations: [{operator: Exists}]}`}, "admit"},
		{condition("DiskPressure"), "", []string{`spec: {tolerations: [{operator: Exists}]}`}, "reject: Evicted"},
		{condition("PIDPressure"), "", []string{critical}, "admit"},
	},
	"Sysctls": {
		{"", "", []string{sysctl("net/core/somaxconn")}, `reject: SysctlForbidden: forbidden sysctl: "net.core.somaxconn" not allowlisted … assumption Sysctls`},
		{"", `config: {allowedUnsafeSysctls: ["net.*"]}`, []string{sysctl("net.core.somaxconn")}, "admit"},
		{"", `unreadable: {config: denied}`, []string{sysctl("net.core.somaxconn")}, "unknown … denied"},
		{"", "", []string{sysctl("net.ipv4.tcp_rmem"), `spec: {hostNetwork: true}`}, "reject: SysctlForbidden … with host Net enabled"},
		{"", "kernelVersion: 4.14.9", []string{sysctl("net.ipv4.tcp_rmem")}, "reject: SysctlForbidden … from kernel 4.15"},
		{"", "kubeletVersion: v1.36.0", []string{sysctl("net.ipv4.tcp_notsent_lowat")}, "reject: SysctlForbidden"},
		{"", "", []string{sysctl("net.ipv4.tcp_notsent_lowat")}, "admit"},
	},
	"OSLabel": {
		{windows, "", []string{`metadata: {labels: {kubernetes.io/os: linux}}`}, "reject: PodOSSelectorNodeLabelDoesNotMatch"},
		{windows, "", []string{`metadata: {labels: {kubernetes.io/os: windows}}`}, "admit"},
	},
	"OSField": {
		{"", "", []string{`spec: {os: {name: windows}}`}, "reject: PodOSNotSupported"},
		{windows, "", []string{`spec: {os: {name: windows}}`}, "admit"},
	},
	"Sidecars": {
		{"", "{kubeletVersion: v1.32.0, featureGates: {SidecarContainers: false}}", []string{sidecar}, `reject: InitContainerRestartPolicyForbidden: Init container "proxy" may not`},
		{"", "{kubeletVersion: v1.32.0}", []string{sidecar}, "admit"},
	},
	"SupplementalGroups": {
		{"", "kubeletVersion: v1.32.0", []string{strictGroup}, "admit"},
		{"", "", []string{strictGroup}, "reject: SupplementalGroupsPolicyNotSupported"},
		{`status: {features: {supplementalGroupsPolicy: true}}`, "", []string{strictGroup}, "admit"},
	},
	"WorkloadCapacity": {
		{"", "", []string{limits(cores + ": 250")}, "admit … warning WorkloadCapacity … no CPU accounted"},
		{offers(cores + ": 0"), "", []string{limits(cores + ": 250")}, "reject: OutOf" + cores + " … requested: 250, used: 0, capacity: 0"},
		{"", "partitioned: true", nil, "admit … the Node is invalid"},
	},
	"Resources": {
		{"", "", []string{requests("cpu: 1")}, "admit"},
		{"", "", []string{requests("cpu: 1000001u")}, "reject: OutOfcpu … requested: 1001, used: 3000, capacity: 4000 … short by 1m"},
		{offers("pods: 1"), "", []string{requests("cpu: 2")}, "reject: OutOfpods"},
		{offers("pods: 2"), "", []string{requests("pods: 5")}, "admit"},
		{offers("cpu: 1"), "", []string{requests("cpu: 0")}, "admit"},
		{"", "", []string{requests("example.com/widget: 1")}, "admit … is not checked"},
		{offers("example.com/widget: 0"), "", []string{requests("example.com/widget: 1")}, "reject: OutOfexample.com/widget"},
		{"", "", []string{requests("hugepages-2Mi: 2Mi")}, "reject: OutOfhugepages-2Mi"},
		{"", "{kubeletVersion: v1.34.0, featureGates: {DRAExtendedResource: true}}", []string{requests("hugepages-2Mi: 2Mi")}, "admit"},
		{"", "", []string{requests("memory: 10E")}, "unknown … overflows"},
		{"", "unreadable: {pods: forbidden}", nil, "unknown … forbidden"},
		{"", "unreadable: {pods: forbidden}", []string{`spec: {os: {name: windows}}`}, "reject: PodOSNotSupported"},
	},
	"NodeAffinity": {
		{"", "", []string{`spec: {nodeSelector: {zone: a}}`}, "reject: NodeAffinity … wants zone=a, and the node has no such label"},
		{`metadata: {labels: {kubernetes.io/os: stale}}`, "", []string{`spec: {nodeSelector: {kubernetes.io/os: linux}}`}, "admit"},
		{`metadata: {labels: {kubernetes.io/os: stale}}`, "", []string{`spec: {nodeSelector: {kubernetes.io/os: stale}}`}, "admit"},
		{`metadata: {labels: {kubernetes.io/os: stale}}`, "kubeletVersion: v1.34.1", []string{`spec: {nodeSelector: {kubernetes.io/os: stale}}`}, "reject: NodeAffinity"},
	},
	"NodeName": {{"", "", []string{`spec: {nodeName: other}`}, "reject: NodeName"}, {"", "", []string{`spec: {nodeName: worker}`}, "admit"}},
	"HostPorts": {
		{"", "", []string{port("hostPort: 80")}, "reject: NodePorts … held by ns/old, container app, as 127.0.0.1:80/TCP"},
		{"", "", []string{port(`hostPort: 80, hostIP: "::"`)}, "admit"},
		{"", "", []string{port("hostPort: 80, protocol: UDP")}, "admit"},
		{"", "", []string{`spec: {initContainers: [{name: init, ports: [{hostPort: 80}]}]}`}, "admit"},
	},
	"Taints": {
		{taint, "", []string{critical}, "reject: TaintToleration … level=5:NoExecute"},
		{taint, "", []string{static}, "admit"},
		{taint, "", []string{compares}, "reject: TaintToleration … TaintTolerationComparisonOperators is off"},
		{taint, "featureGates: {AllAlpha: true}", []string{compares}, "admit"},
	},
	"AppArmor": {
		{"", "", []string{confined}, "unknown"},
		{"", "appArmor: false", []string{confined}, "reject: AppArmor: Cannot enforce AppArmor: AppArmor is not enabled on the host"},
		{"", "appArmor: false", []string{confined, `status: {phase: Running}`}, "admit"},
		{windows, "", []string{confined}, "admit"},
	},
	"PodLevelResources": {
		{"", "", []string{podLevel}, "admit … assumption PodLevelResources"},
		{windows, "", []string{podLevel}, "reject: PodLevelResourcesNotSupported: pod-level resources are not supported on Windows"},
		{"", "featureGates: {PodLevelResources: false}", []string{podLevel}, "reject: PodLevelResourcesNotSupported"},
	},
	"PIDLimit": {
		{"", "kubeletVersion: v1.38.0", []string{pids}, "reject: PerPodPIDLimitNotSupported … feature gate is disabled"},
		{declaresPIDs, "{kubeletVersion: v1.38.0, featureGates: {PerPodPIDLimit: true}, cgroupVersion: 1}", []string{pids}, "reject: PerPodPIDLimitNotSupported … cgroupsv1"},
		{declaresPIDs, "{kubeletVersion: v1.38.0, featureGates: {PerPodPIDLimit: true}, cgroupVersion: 2}", []string{pids}, "admit"},
	},
	"DeclaredFeatures": {
		{"", "", []string{restartsAll}, "reject: PodFeatureUnsupported"},
		{`status: {declaredFeatures: [RestartAllContainersOnContainerExits]}`, "", []string{restartsAll}, "admit"},
		{"", "kubeletVersion: v1.35.0", []string{restartsAll}, "admit"},
	},
	"Shutdown": {
		{`status: {conditions: [{type: Ready, message: "[node is shutting down, PLEG]"}]}`, "", []string{static}, "reject: NodeShutdown: Pod was rejected as the node is shutting down."},
		{`status: {conditions: [{type: Ready, status: "False", message: PLEG is not healthy}]}`, "", nil, "admit"},
	},
	"ResourceManagers": {
		{offers("nvidia.com/gpu: 1"), "", []string{limits("nvidia.com/gpu: 2")}, "reject: UnexpectedAdmissionError … Requested: 2, Available: 1 … as is usual"},
		{offers("example.com/widget: 1"), "", []string{limits("example.com/widget: 2")}, "reject: OutOfexample.com/widget … no device plugin serves"},
		{"", "", []string{limits("cpu: 1, memory: 1Gi")}, "admit … cpuManagerPolicy is none"},
		{"", "config: {cpuManagerPolicy: static}", []string{limits("cpu: 1, memory: 1Gi")}, "unknown … topology and checkpoints"},
		{"", "checkpoints: {cpuManagerPolicy: static}", []string{limits("cpu: 1, memory: 1Gi")}, "unknown … cpu_manager_state shows a static policy"},
		{"", "config: {cpuManagerPolicy: static}", []string{limits("cpu: 500m, memory: 1Gi")}, "admit"},
	},
}

func TestChecks(t *testing.T) {
	old := pod("old", `spec: {containers: [{name: app, resources: {requests: {cpu: 3}}, ports: [{hostPort: 80, hostIP: 127.0.0.1}]}]}`)
	for check, cases := range checkCases {
		for _, c := range cases {
			t.Run(check, func(t *testing.T) {
				expect(t, lifecycle.New().Admit(pod("new", c.pod...), stateOf(c.node, c.facts, old)), c.want)
			})
		}
	}
}

func TestEveryCheckHasCasesAndDocs(t *testing.T) {
	page, err := os.ReadFile("../docs/checks.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows []int
	for _, check := range lifecycle.New().Admit(pod("new"), stateOf("", "")).Checks() {
		if len(checkCases[check.Name]) == 0 && check.Name != "ResizeFeasibility" { // which has TestResize
			t.Errorf("%s has no cases", check.Name)
		}
		row := strings.Index(string(page), "\n| `"+check.Name+"` |")
		if rows = append(rows, row); row < 0 {
			t.Errorf("docs/checks.md has no row for %s", check.Name)
		}
	}
	if !slices.IsSorted(rows) {
		t.Error("docs/checks.md does not list the checks in the order of the chain")
	}
}
