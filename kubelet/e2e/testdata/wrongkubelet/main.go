// This kubelet's nodefit overlooks taints, to show that shadow mode notices. It
// also has a check of its own, which refuses licensed pods on an unlicensed Node.
// It builds only against the patched copy of Kubernetes.
package main

import (
	"context"
	"os"

	"k8s.io/component-base/cli"
	"k8s.io/kubernetes/cmd/kubelet/app"
	"k8s.io/kubernetes/cmd/kubelet/app/options"
	"k8s.io/kubernetes/pkg/kubelet"

	"github.com/nodefit/nodefit/kubelet/hooks"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

func main() {
	wrong := predicates.Check{Name: predicates.Taints.Name(), Run: func(predicates.Input) []predicates.Finding { return nil }}
	added := predicates.Check{Name: "Licence", Run: func(in predicates.Input) []predicates.Finding {
		if in.Pod.Labels["licensed"] == "" || in.State.Node().Labels["licensed"] != "" {
			return nil
		}
		return []predicates.Finding{predicates.Reject("Unlicensed", "The node has no licence", nil)}
	}}
	nodefit := hooks.New(options.ExtraFlags, lifecycle.With(wrong, added))
	kubelet.NewPredicateAdmitHandler, kubelet.WrapAdmitHandlers = nodefit.Predicate, nodefit.Chain
	os.Exit(cli.Run(app.NewKubeletCommand(context.Background())))
}
