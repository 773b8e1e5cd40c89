package apiserver

import (
	"bytes"
	"context"
	"io"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	schedulingapi "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/pkg/kubeapiserver/options"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"

	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
)

// modelledByDefault are the default plugins that act on the fields that admission reads.
var modelledByDefault = []string{"LimitRanger", "Priority", "DefaultTolerationSeconds", "RuntimeClass", "NodeDeclaredFeatureValidator", "PodResizeValidator"}

var registeredPlugins = func() *admission.Plugins {
	plugins := admission.NewPlugins()
	options.RegisterAllAdmissionPlugins(plugins)
	return plugins
}()

// upstream is the real admission chain and pod registry, without storage or HTTP.
type upstream struct {
	t     *testing.T
	chain chain
}

type chain interface {
	admission.MutationInterface
	admission.ValidationInterface
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newUpstream(t *testing.T, c cluster) upstream {
	client := fake.NewSimpleClientset()
	factory := informers.NewSharedInformerFactory(client, 0)
	load(t, factory.Core().V1().Nodes().Informer(), c.State.Nodes)
	load(t, factory.Core().V1().Namespaces().Informer(), c.State.Namespaces)
	load(t, factory.Core().V1().LimitRanges().Informer(), c.State.LimitRanges)
	load(t, factory.Scheduling().V1().PriorityClasses().Informer(), append(schedulingapi.SystemPriorityClasses(), c.State.PriorityClasses...))
	load(t, factory.Node().V1().RuntimeClasses().Informer(), c.State.RuntimeClasses)

	var plugins []admission.Interface
	for _, name := range options.AllOrderedPlugins {
		config, enabled := c.Plugins[name]
		if !enabled && !slices.Contains(modelledByDefault, name) {
			continue
		}
		var file io.Reader
		if config != nil {
			file = bytes.NewReader(config)
		}
		plugin, err := registeredPlugins.InitPlugin(name, file, wiring{client, factory})
		must(t, err)
		plugins = append(plugins, plugin)
	}
	return upstream{t, admission.NewChainHandler(plugins...)}
}

// load fills an informer's cache with the objects as the API server stores them.
func load[T runtime.Object](t *testing.T, informer cache.SharedIndexInformer, list []T) {
	for _, object := range list {
		stored := object.DeepCopyObject()
		legacyscheme.Scheme.Default(stored)
		must(t, informer.GetStore().Add(stored))
	}
}

// wiring gives a plugin caches that are already filled and never started.
type wiring struct {
	client  *fake.Clientset
	factory informers.SharedInformerFactory
}

func (w wiring) Initialize(plugin admission.Interface) {
	if p, ok := plugin.(initializer.WantsFeatures); ok {
		p.InspectFeatureGates(utilfeature.DefaultFeatureGate)
	}
	if p, ok := plugin.(initializer.WantsExternalKubeClientSet); ok {
		p.SetExternalKubeClientSet(w.client)
	}
	if p, ok := plugin.(initializer.WantsExternalKubeInformerFactory); ok {
		p.SetExternalKubeInformerFactory(w.factory)
	}
	if p, ok := plugin.(interface{ SetReadyFunc(admission.ReadyFunc) }); ok {
		p.SetReadyFunc(func() bool { return true })
	}
}

func (u upstream) create(manifest *v1.Pod) answer {
	pod := u.decode(manifest)
	ctx := requestContext("create", "")
	attributes := func() admission.Attributes {
		return admission.NewAttributesRecord(pod, nil, podKind, namespace, manifest.Name, podResource, "", admission.Create, &metav1.CreateOptions{}, false, nil)
	}
	if err := u.chain.Admit(ctx, attributes(), nil); err != nil {
		return refused(err)
	}
	rest.FillObjectMetaSystemFields(pod)
	if pod.Name == "" && pod.GenerateName != "" {
		generated := names.SimpleNameGenerator.GenerateName(pod.GenerateName)
		pod.Name = generated[:len(generated)-len("xxxxx")] + "xxxxx"
	}
	if err := rest.BeforeCreate(podregistry.Strategy, ctx, pod); err != nil {
		return refused(err)
	}
	return u.validate(ctx, attributes())
}

// resize sends the whole of desired to the running pod's resize subresource.
func (u upstream) resize(running, desired *v1.Pod) answer {
	old, pod := u.decode(running), u.decode(desired)
	old.ResourceVersion, pod.ResourceVersion = "1", "1"
	ctx := requestContext("update", "resize")
	attributes := admission.NewAttributesRecord(pod, old, podKind, namespace, pod.Name, podResource, "resize", admission.Update, &metav1.UpdateOptions{}, false, nil)
	if err := u.chain.Admit(ctx, attributes, nil); err != nil {
		return refused(err)
	}
	if err := rest.BeforeUpdate(podregistry.ResizeStrategy, ctx, pod, old); err != nil {
		return refused(err)
	}
	return u.validate(ctx, attributes)
}

func (u upstream) validate(ctx context.Context, attributes admission.Attributes) answer {
	if err := u.chain.Validate(ctx, attributes, nil); err != nil {
		return refused(err)
	}
	// The kubelet gets the pod from storage, where decoding defaults it again.
	return answer{Pod: u.versioned(u.decode(u.versioned(attributes.GetObject())))}
}

func (u upstream) versioned(internal runtime.Object) *v1.Pod {
	pod := &v1.Pod{}
	must(u.t, legacyscheme.Scheme.Convert(internal, pod, nil))
	return pod
}

var (
	podKind     = v1.SchemeGroupVersion.WithKind("Pod")
	podResource = v1.SchemeGroupVersion.WithResource("pods")
)

func (u upstream) decode(manifest *v1.Pod) *core.Pod {
	pod := &core.Pod{}
	_, _, err := legacyscheme.Codecs.UniversalDecoder().Decode(toJSON(manifest), &podKind, pod)
	must(u.t, err)
	return pod
}

func requestContext(verb, subresource string) context.Context {
	return request.WithRequestInfo(request.WithNamespace(context.Background(), namespace), &request.RequestInfo{
		IsResourceRequest: true, Verb: verb, APIVersion: "v1", Namespace: namespace, Resource: "pods", Subresource: subresource,
	})
}

func TestMain(m *testing.M) {
	// Upstream logs many of the mistakes that the generator makes on purpose.
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil
	m.Run()
}

func refused(err error) answer {
	status := responsewriters.ErrorToAPIStatus(err)
	return answer{Reason: status.Reason, Message: status.Message}
}
