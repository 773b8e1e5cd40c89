package host

import (
	"cmp"
	"fmt"
	"os"
	"path"

	"github.com/nodefit/nodefit/internal/kubeletconfig"
	"github.com/nodefit/nodefit/nodestate"
)

// usualManifests is tried when the configuration does not tell.
const usualManifests = "/etc/kubernetes/manifests"

// place is a configuration file or folder.
type place struct {
	tree tree
	name string
	// given says that the user named it, so that a fault in it is an error.
	given bool
}

func (h *Host) place(given, found string) place {
	if given == "" {
		return place{tree: h.root, name: found}
	}
	if _, err := os.Stat(given); absent(err) && h.root != "" && h.root.has(given) {
		return place{tree: h.root, name: given, given: true}
	}
	return place{name: given, given: true}
}

// readConfig layers the file, the drop-ins and the flags. It reads on after a
// fault in what was found, so that one in what the user gave is still reported.
func (h *Host) readConfig(o Options, k kubelet) (kubeletconfig.Settings, error) {
	file, dir := h.place(o.ConfigFile, k.configFile), h.place(o.ConfigDir, k.configDir)
	if !k.found && !file.given && !dir.given {
		if h.root != "" {
			h.unreadable(nodestate.SourceConfig, fmt.Errorf("found no kubelet configuration under %s; name it with --kubelet-config", h.root))
		}
		return kubeletconfig.Settings{StaticPodPath: usualManifests}, nil
	}
	settings, fileErr := h.readConfigFile(file)
	if fileErr != nil && file.given {
		return settings, fileErr
	}
	settings, dirErr := h.addDropIns(settings, dir)
	if dirErr != nil && dir.given {
		return settings, dirErr
	}
	settings, flagErr := settings.WithFlags(k.flags)
	if flagErr != nil {
		flagErr = fmt.Errorf("the kubelet's flags: %w", flagErr)
	}
	if err := cmp.Or(fileErr, dirErr, k.err, flagErr); err != nil {
		h.unreadable(nodestate.SourceConfig, err)
		return kubeletconfig.Settings{StaticPodPath: cmp.Or(settings.StaticPodPath, usualManifests)}, nil
	}
	h.Facts.Config, h.Facts.FeatureGates, h.Facts.KubeletFlags = &settings.Config, settings.FeatureGates, k.flags.OnAdmission()
	h.Notes.Add(settings.Notes...)
	return settings, nil
}

func (h *Host) readConfigFile(file place) (kubeletconfig.Settings, error) {
	if file.name == "" {
		return kubeletconfig.WithoutFile(), nil
	}
	data, err := file.tree.read(file.name)
	if err != nil {
		return kubeletconfig.Settings{}, err
	}
	settings, err := kubeletconfig.Parse(file.tree.show(file.name), data)
	if settings.StaticPodPath != "" && !path.IsAbs(settings.StaticPodPath) {
		settings.StaticPodPath = path.Join(path.Dir(file.name), settings.StaticPodPath)
	}
	h.Used = append(h.Used, file.tree.show(file.name))
	return settings, err
}

// addDropIns walks in the kubelet's order, which follows no link to a folder.
func (h *Host) addDropIns(settings kubeletconfig.Settings, dir place) (kubeletconfig.Settings, error) {
	if dir.name == "" {
		return settings, nil
	}
	entries, err := dir.tree.list(dir.name)
	for i := 0; err == nil && i < len(entries); i++ {
		inner := place{tree: dir.tree, name: path.Join(dir.name, entries[i].Name())}
		if entries[i].IsDir() {
			settings, err = h.addDropIns(settings, inner)
		} else if path.Ext(inner.name) == ".conf" {
			settings, err = h.addDropIn(settings, inner)
		}
	}
	return settings, err
}

func (h *Host) addDropIn(settings kubeletconfig.Settings, file place) (kubeletconfig.Settings, error) {
	data, err := file.tree.read(file.name)
	if err != nil {
		return settings, err
	}
	h.Used = append(h.Used, file.tree.show(file.name))
	return settings.WithDropIn(file.tree.show(file.name), data)
}
