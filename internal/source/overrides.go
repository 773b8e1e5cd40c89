package source

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/kubeletconfig"
	"github.com/nodefit/nodefit/internal/source/host"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// overrides is what the flags say that the kubelet runs.
type overrides struct {
	// config has the configuration files, unless they are read with a host's.
	config *nodestate.Facts
	notes  note.List
	gates  map[string]bool
}

func (o *Options) overrides(ctx context.Context) (stated overrides, err error) {
	if o.featureGates != "" {
		if stated.gates, err = kubeletconfig.ParseGates(o.featureGates); err == nil {
			err = kubeletconfig.CheckGateNames(slices.Sorted(maps.Keys(stated.gates))...)
		}
		if err != nil {
			return stated, fmt.Errorf("--feature-gates: %w", err)
		}
	}
	if o.HostRoot != "" || o.HostOnly || o.configFile == "" && o.configDir == "" {
		return stated, nil
	}
	h, err := host.Read(ctx, host.Options{ConfigFile: o.configFile, ConfigDir: o.configDir})
	if err != nil {
		return stated, fmt.Errorf("the kubelet's configuration: %w", err)
	}
	stated.config, stated.notes = &h.Facts, h.Notes
	return stated, nil
}

func configFacts(name string, data []byte) (nodestate.Facts, error) {
	settings, err := kubeletconfig.Parse(name, data)
	if err != nil {
		return nodestate.Facts{}, err
	}
	return nodestate.Facts{Config: &settings.Config, FeatureGates: settings.FeatureGates}, nil
}

// override applies the flags to the node of --node, or else to all.
func (l *loader) override(inv *inventory.Inventory) {
	for _, node := range l.overridden(inv) {
		if l.stated.config != nil {
			inv.AddFacts(node, *l.stated.config)
		}
		if l.kubeletVersion != "" || l.stated.gates != nil {
			inv.AddFacts(node, nodestate.Facts{KubeletVersion: l.kubeletVersion, FeatureGates: l.stated.gates})
		}
	}
	if l.partitioning == "" {
		return
	}
	inv.Partitioned = l.partitioning == allNodes
	inv.Objects.Infrastructure = nil // the flag speaks in its place
	for node, facts := range inv.Facts {
		facts.Partitioned = facts.Partitioned && inv.Partitioned
		inv.Facts[node] = facts
	}
}

func (l *loader) overridden(inv *inventory.Inventory) []string {
	switch {
	case l.HostOnly:
		return []string{inv.LocalNode}
	case l.Node != "" || len(inv.Objects.Nodes) == 0: // with no Node, for whichever stands in
		return []string{l.Node}
	}
	names := make([]string, len(inv.Objects.Nodes))
	for i, node := range inv.Objects.Nodes {
		names[i] = node.Name
	}
	return names
}
