package prepare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// AppArmor profiles were annotations before they were fields, and both still work.
const (
	appArmorPrefix         = v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix
	maxAppArmorProfileName = 4095
)

// profileOfAnnotation returns nil if the text names no kind of profile.
func profileOfAnnotation(text string) *v1.AppArmorProfile {
	switch name, local := strings.CutPrefix(text, v1.DeprecatedAppArmorBetaProfileNamePrefix); {
	case local:
		return &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeLocalhost, LocalhostProfile: &name}
	case text == v1.DeprecatedAppArmorBetaProfileRuntimeDefault:
		return &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeRuntimeDefault}
	case text == v1.DeprecatedAppArmorBetaProfileNameUnconfined:
		return &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeUnconfined}
	}
	return nil
}

func podAppArmor(pod *v1.Pod) *v1.AppArmorProfile {
	if sc := pod.Spec.SecurityContext; sc != nil {
		return sc.AppArmorProfile
	}
	return nil
}

func (c container) appArmor() *v1.AppArmorProfile {
	if sc := c.SecurityContext; sc != nil {
		return sc.AppArmorProfile
	}
	return nil
}

// copyAppArmorAnnotations turns each valid annotation into its container's field.
func (d *draft) copyAppArmorAnnotations() {
	if isWindows(d.pod) {
		return
	}
	for _, c := range containers(d.pod) {
		profile := profileOfAnnotation(d.pod.Annotations[appArmorPrefix+c.Name])
		if profile == nil || c.appArmor() != nil || equality.Semantic.DeepEqual(profile, podAppArmor(d.pod)) {
			continue
		}
		var v validator
		if v.appArmorProfile(profile, c.path()); len(v.errs) == 0 {
			c.SecurityContext = cmp.Or(c.SecurityContext, &v1.SecurityContext{})
			c.SecurityContext.AppArmorProfile = profile
			d.changed(stepDefaulting, "%s: appArmorProfile %s came from its annotation", c, profile.Type)
		}
	}
}

func (v *validator) appArmorProfile(profile *v1.AppArmorProfile, path *field.Path) {
	if profile == nil {
		return
	}
	namePath := path.Child("localhostProfile")
	switch profile.Type {
	case "":
		v.add(field.Required(path.Child("type"), "type is required when appArmorProfile is set"))
	case v1.AppArmorProfileTypeLocalhost:
		name := ptr.Deref(profile.LocalhostProfile, "")
		v.requireIf(name == "", namePath, "must be set when AppArmor type is Localhost")
		if name != strings.TrimSpace(name) {
			invalidFor(v, namePath, name, "must not be padded with whitespace")
		}
		if len(name) > maxAppArmorProfileName {
			v.add(field.TooLong(namePath, name, maxAppArmorProfileName))
		}
	case v1.AppArmorProfileTypeRuntimeDefault, v1.AppArmorProfileTypeUnconfined:
		if name := profile.LocalhostProfile; name != nil {
			invalidFor(v, namePath, name, "can only be set when AppArmor type is Localhost")
		}
	default:
		oneOf(v, path.Child("type"), profile.Type, appArmorTypes...)
	}
}

var appArmorTypes = []v1.AppArmorProfileType{v1.AppArmorProfileTypeLocalhost, v1.AppArmorProfileTypeRuntimeDefault, v1.AppArmorProfileTypeUnconfined}

func (v *validator) appArmorAnnotations(path *field.Path) {
	for _, key := range sortedKeys(v.pod.Annotations) {
		name, ok := strings.CutPrefix(key, appArmorPrefix)
		if !ok {
			continue
		}
		if !slices.ContainsFunc(containers(v.pod), func(c container) bool { return c.Name == name }) {
			invalidFor(v, path.Key(key), name, "container not found")
		}
		if text := v.pod.Annotations[key]; text != "" && profileOfAnnotation(text) == nil {
			invalidFor(v, path.Key(key), text, fmt.Sprintf("invalid AppArmor profile name: %q", text))
		}
	}
}

// appArmorAgreement refuses an annotation that contradicts the field in force.
func (v *validator) appArmorAgreement() {
	if isWindows(v.pod) {
		return
	}
	for _, c := range containersInStartOrder(v.pod) {
		inForce := cmp.Or(c.appArmor(), podAppArmor(v.pod))
		text, annotated := v.pod.Annotations[appArmorPrefix+c.Name]
		if !annotated || inForce == nil || !slices.Contains(appArmorTypes, inForce.Type) {
			continue
		}
		path := c.path().Child("securityContext", "appArmorProfile")
		switch fromAnnotation := profileOfAnnotation(text); {
		case fromAnnotation == nil || fromAnnotation.Type != inForce.Type:
			v.add(field.Forbidden(path.Child("type"), "apparmor type in annotation and field must match"))
		case inForce.Type == v1.AppArmorProfileTypeLocalhost && !ptr.Equal(fromAnnotation.LocalhostProfile, inForce.LocalhostProfile):
			v.add(field.Forbidden(path.Child("localhostProfile"), "apparmor profile in annotation and field must match"))
		}
	}
}
