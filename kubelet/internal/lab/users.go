package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// AddUser returns the kubeconfig of a user who has no role.
func (l *Lab) AddUser(name string) string {
	l.t.Helper()
	kubeconfig := filepath.Join(scratch, name+".conf")
	l.must(l.ca.writeKubeconfig(kubeconfig, filepath.Join(scratch, name+".pem"), name))
	return kubeconfig
}

// Grant binds a user, until the test ends, to the ClusterRole in a file of the
// repository. It returns once the role is in force.
func (l *Lab) Grant(user, file string) {
	l.t.Helper()
	manifest, err := os.ReadFile(inRepository(file))
	l.must(err)
	var role rbacv1.ClusterRole
	l.must(yaml.UnmarshalStrict(manifest, &role))

	ctx, roles, bindings := context.Background(), l.Client.RbacV1().ClusterRoles(), l.Client.RbacV1().ClusterRoleBindings()
	_, err = roles.Create(ctx, &role, metav1.CreateOptions{})
	l.must(err)
	l.t.Cleanup(func() { l.must(roles.Delete(ctx, role.Name, metav1.DeleteOptions{})) })
	_, err = bindings.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: role.Kind, Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}, metav1.CreateOptions{})
	l.must(err)
	l.t.Cleanup(func() { l.must(bindings.Delete(ctx, role.Name, metav1.DeleteOptions{})) })

	l.awaitRule(user, "", role.Rules[0])
}

// GrantIn is Grant for a Role in one namespace.
func (l *Lab) GrantIn(namespace, user, file string) {
	l.t.Helper()
	manifest, err := os.ReadFile(inRepository(file))
	l.must(err)
	var role rbacv1.Role
	l.must(yaml.UnmarshalStrict(manifest, &role))

	ctx, roles, bindings := context.Background(), l.Client.RbacV1().Roles(namespace), l.Client.RbacV1().RoleBindings(namespace)
	_, err = roles.Create(ctx, &role, metav1.CreateOptions{})
	l.must(err)
	l.t.Cleanup(func() { l.must(roles.Delete(ctx, role.Name, metav1.DeleteOptions{})) })
	_, err = bindings.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: role.Kind, Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}, metav1.CreateOptions{})
	l.must(err)
	l.t.Cleanup(func() { l.must(bindings.Delete(ctx, role.Name, metav1.DeleteOptions{})) })

	l.awaitRule(user, namespace, role.Rules[0])
}

func (l *Lab) awaitRule(user, namespace string, rule rbacv1.PolicyRule) {
	l.t.Helper()
	question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               user,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0]},
	}}
	l.Eventually(func() error {
		review, err := l.Client.AuthorizationV1().SubjectAccessReviews().Create(context.Background(), question, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			err = fmt.Errorf("%s may not %s %s", user, rule.Verbs[0], rule.Resources[0])
		}
		return err
	})
}
