// This kubelet's nodefit overlooks taints, to show that shadow mode notices.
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
	wrong := predicates.Check{Name: predicates.Taints.Name, Run: func(predicates.Input) []predicates.Finding { return nil }}
	nodefit := hooks.New(options.ExtraFlags, lifecycle.With(wrong))
	kubelet.NewPredicateAdmitHandler = nodefit.Predicate
	os.Exit(cli.Run(app.NewKubeletCommand(context.Background())))
}
