# The patched kubelet and its tests. Paths are relative to the repository's root.

KUBE_VERSION := $(shell awk '$$1 == "k8s.io/kubernetes" { print $$2; exit }' kubelet/go.mod)
KUBE_MINOR := $(word 2,$(subst ., ,$(KUBE_VERSION)))
KUBE_PATCH := kubelet/patches/kubernetes-1.$(KUBE_MINOR).patch
KUBE_BUILD := build/kubelet
KUBE_LDFLAGS := -s -w $(addprefix -X k8s.io/component-base/version.,gitMajor=1 gitMinor=$(KUBE_MINOR) gitCommit=)

# `make e2e E2EFLAGS='-run Shadow'` runs some of the tests.
E2EFLAGS ?=
E2E_TOOLS := build/e2e/tools

.PHONY: kubelet e2e e2e-root bin/kubelet build/e2e/wrongkubelet build/e2e/kube-apiserver

kubelet: bin/kubelet

bin/kubelet: KUBELET_MAIN := k8s.io/kubernetes/cmd/kubelet
build/e2e/wrongkubelet: KUBELET_MAIN := ./e2e/testdata/wrongkubelet
bin/kubelet build/e2e/wrongkubelet: $(KUBE_BUILD)/go.mod
	go -C kubelet build -modfile $(CURDIR)/$< -o $(CURDIR)/$@ \
		-ldflags '$(KUBE_LDFLAGS) -X k8s.io/component-base/version.gitVersion=$(KUBE_VERSION)+nodefit' $(KUBELET_MAIN)

# Our go.mod, with the patched copy in the place of k8s.io/kubernetes.
$(KUBE_BUILD)/go.mod: kubelet/go.mod kubelet/go.sum $(KUBE_BUILD)/patched-$(KUBE_VERSION)
	cp kubelet/go.sum $(@D)
	go mod edit -print -replace k8s.io/kubernetes=../$(KUBE_BUILD)/kubernetes kubelet/go.mod >$@.new
	mv $@.new $@

$(KUBE_BUILD)/patched-$(KUBE_VERSION): $(KUBE_PATCH)
	rm -rf $(@D)/kubernetes $(@D)/patched-*
	mkdir -p $(@D)
	go -C kubelet mod download k8s.io/kubernetes
	cp -R "$$(go -C kubelet list -m -f '{{.Dir}}' k8s.io/kubernetes)" $(@D)/kubernetes
	chmod -R u+w $(@D)/kubernetes
	GIT_CEILING_DIRECTORIES=$(CURDIR)/$(@D) git -C $(@D)/kubernetes apply $(CURDIR)/$<
	touch $@

build/e2e/kube-apiserver:
	go -C kubelet build -o $(CURDIR)/$@ \
		-ldflags '$(KUBE_LDFLAGS) -X k8s.io/component-base/version.gitVersion=$(KUBE_VERSION)' k8s.io/kubernetes/cmd/kube-apiserver

$(E2E_TOOLS)/fetched: kubelet/e2e/fetch-tools
	$< $(@D)
	touch $@

e2e-root:
	@test "$$(id -u)" = 0 || { echo "make e2e needs root: it runs a kubelet and containerd in private namespaces." >&2; exit 1; }

e2e: e2e-root bin/kubelet bin/nodefit build/e2e/wrongkubelet build/e2e/kube-apiserver $(E2E_TOOLS)/fetched
	NODEFIT_E2E=$(CURDIR) go -C kubelet test -count 1 -timeout 40m -v ./e2e $(E2EFLAGS)
