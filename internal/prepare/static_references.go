package prepare

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/release"
)

// apiReference returns the kubelet's word for the first kind of API object that
// pod names, or "" if there is none.
func apiReference(pod *v1.Pod) string {
	secrets, configMaps := namedObjects(pod)
	named := func(name string) bool { return name != "" }
	switch {
	case pod.Spec.ServiceAccountName != "" || pod.Spec.DeprecatedServiceAccount != "":
		return "serviceaccounts"
	case slices.ContainsFunc(secrets, named):
		return "secrets"
	case slices.ContainsFunc(configMaps, named):
		return "configmaps"
	case len(pod.Spec.ResourceClaims) > 0:
		return "resourceclaims"
	}
	for _, volume := range pod.Spec.Volumes {
		if kind := volumeReference(volume); kind != "" {
			return kind
		}
	}
	return ""
}

func volumeReference(volume v1.Volume) string {
	switch {
	case volume.CSI != nil:
		return "csidrivers (via CSI volumes)"
	case volume.Glusterfs != nil:
		return "endpoints (via glusterFS volumes)"
	case volume.PersistentVolumeClaim != nil:
		return "persistentvolumeclaims"
	case volume.Ephemeral != nil:
		return "persistentvolumeclaims (via ephemeral volumes)"
	}
	for _, source := range projections(volume) {
		switch {
		case source.ServiceAccountToken != nil:
			return "serviceaccounts (via projected volumes)"
		case source.ClusterTrustBundle != nil:
			return "clustertrustbundles"
		case source.PodCertificate != nil:
			return "podcertificates"
		}
	}
	return ""
}

func projections(volume v1.Volume) []v1.VolumeProjection {
	return orZero(volume.Projected).Sources
}

// namedObjects returns the names of the Secrets and ConfigMaps that pod uses,
// with an empty name for each place where it uses none.
func namedObjects(pod *v1.Pod) (secrets, configMaps []string) {
	for _, reference := range pod.Spec.ImagePullSecrets {
		secrets = append(secrets, reference.Name)
	}
	for _, c := range containers(pod) {
		for _, from := range c.EnvFrom {
			secrets = append(secrets, orZero(from.SecretRef).Name)
			configMaps = append(configMaps, orZero(from.ConfigMapRef).Name)
		}
		for _, env := range c.Env {
			secrets = append(secrets, orZero(orZero(env.ValueFrom).SecretKeyRef).Name)
			configMaps = append(configMaps, orZero(orZero(env.ValueFrom).ConfigMapKeyRef).Name)
		}
	}
	for _, volume := range pod.Spec.Volumes {
		secrets = append(secrets, volumeSecrets(volume)...)
		configMaps = append(configMaps, orZero(volume.ConfigMap).Name)
		for _, source := range projections(volume) {
			secrets = append(secrets, orZero(source.Secret).Name)
			configMaps = append(configMaps, orZero(source.ConfigMap).Name)
		}
	}
	return secrets, configMaps
}

func volumeSecrets(volume v1.Volume) []string {
	names := []string{orZero(volume.Secret).SecretName, orZero(volume.AzureFile).SecretName}
	for _, reference := range []*v1.LocalObjectReference{
		orZero(volume.CephFS).SecretRef, orZero(volume.Cinder).SecretRef, orZero(volume.CSI).NodePublishSecretRef,
		orZero(volume.FlexVolume).SecretRef, orZero(volume.ISCSI).SecretRef, orZero(volume.RBD).SecretRef,
		orZero(volume.ScaleIO).SecretRef, orZero(volume.StorageOS).SecretRef,
	} {
		names = append(names, orZero(reference).Name)
	}
	return names
}

// unusableReference finds the two references that a kubelet refuses even when
// it lets the others pass.
func unusableReference(pod *v1.Pod, profile release.Profile) error {
	for _, volume := range pod.Spec.Volumes {
		if slices.ContainsFunc(projections(volume), func(source v1.VolumeProjection) bool { return source.ClusterTrustBundle != nil }) {
			return errors.New("static pods may not use ClusterTrustBundle projected volume sources")
		}
	}
	if len(pod.Spec.ResourceClaims) > 0 && profile.Does(release.RefusesStaticPodClaims) {
		return errors.New("static pods may not use ResourceClaims")
	}
	return nil
}

func orZero[T any](pointer *T) T {
	var zero T
	return ptr.Deref(pointer, zero)
}
