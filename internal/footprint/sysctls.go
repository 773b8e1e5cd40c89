package footprint

import (
	"strings"

	utilsysctl "k8s.io/component-helpers/node/util/sysctl"

	"github.com/nodefit/nodefit/internal/release"
)

// Namespaces of sysctls that older component-helpers do not know.
const (
	UserNamespace utilsysctl.Namespace = "User"
	UTSNamespace  utilsysctl.Namespace = "UTS"
)

// SysctlNamespace returns the namespace of a sysctl or pattern, as that kubelet knows it.
func SysctlNamespace(entry string, profile release.Profile) utilsysctl.Namespace {
	namespace, name, _ := utilsysctl.GetNamespace(entry)
	switch {
	case strings.HasPrefix(name, "user."):
		namespace = UserNamespace
	case name == "kernel.domainname":
		namespace = UTSNamespace
	default:
		return namespace
	}
	if !profile.Does(release.AllowsUserAndUTSSysctls) {
		return utilsysctl.UnknownNamespace
	}
	return namespace
}
