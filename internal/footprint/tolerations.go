package footprint

import (
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/release"
)

// Tolerates reports whether one of the tolerations matches the taint.
func Tolerates(tolerations []v1.Toleration, taint *v1.Taint, profile release.Profile) bool {
	return slices.ContainsFunc(tolerations, func(t v1.Toleration) bool {
		switch {
		case t.Effect != "" && t.Effect != taint.Effect, t.Key != "" && t.Key != taint.Key:
			return false
		case Compares(t):
			bound, boundOK := plainInteger(t.Value)
			value, valueOK := plainInteger(taint.Value)
			return boundOK && valueOK && value != bound && (value < bound) == (t.Operator == apicompat.TolerationOpLt) &&
				profile.Enabled(release.TaintTolerationComparisonOperators)
		}
		return t.Operator == v1.TolerationOpExists || (t.Operator == "" || t.Operator == v1.TolerationOpEqual) && t.Value == taint.Value
	})
}

// Compares reports whether the toleration's operator is Lt or Gt.
func Compares(t v1.Toleration) bool {
	return t.Operator == apicompat.TolerationOpLt || t.Operator == apicompat.TolerationOpGt
}

// plainInteger takes no plus sign and no leading zero.
func plainInteger(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == text
}
