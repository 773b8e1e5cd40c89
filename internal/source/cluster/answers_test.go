package cluster_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/nodefit/nodefit/internal/source/cluster"
	"github.com/nodefit/nodefit/internal/source/cluster/clustertest"
)

func serve(t *testing.T, handler http.HandlerFunc) *rest.Config {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return &rest.Config{Host: s.URL}
}

// endless answers with head and then parts, until the client hangs up.
func endless(head string, part func(i int) string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, head)
		for i := 0; err == nil; i++ {
			_, err = io.WriteString(w, part(i))
		}
	}
}

func pages(next func(page int) int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		fmt.Fprintf(w, `{"kind":"NodeList","metadata":{"continue":"%d"},"items":[{"metadata":{"name":"n%d"}}]}`, next(page), page)
	}
}

func TestEndlessAnswers(t *testing.T) {
	const head = `{"kind":"NodeList","items":[`
	padding := strings.Repeat("x", 1<<16)
	for want, handler := range map[string]http.HandlerFunc{
		"for one document or list item": endless(head+`{"x":"`, func(int) string { return padding }),
		"answers are longer":            endless(head, func(i int) string { return fmt.Sprintf(`{"metadata":{"name":"n%d"},"x":%q},`, i, padding) }),
		"MiB of memory":                 endless(head, func(i int) string { return fmt.Sprintf(`{"metadata":{"name":"n%d"}},`, i) }),
		"the same object":               endless(head, func(int) string { return `{"metadata":{"name":"n"}},` }),
		"go round in a circle":          pages(func(page int) int { return page%3 + 1 }),
		"do not end":                    pages(func(page int) int { return page + 1 }),
		"cut short":                     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, head+`{"metadata":{"name":"n"}}`) },
	} {
		if _, err := cluster.ReadWithin(t.Context(), serve(t, handler), 40<<20, 160<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExpiredTokenListsAgain(t *testing.T) {
	s := clustertest.New(t)
	s.Fail = failing(http.StatusGone, "pods?continue")
	if result := read(t, s, cluster.Query{}); names(result.Objects.Pods) != "a1 a2 b1 a3" {
		t.Errorf("pods %q, error %v", names(result.Objects.Pods), result.PodsError)
	}
}

func TestForeignAnswersAreNotQuoted(t *testing.T) {
	const secret = "s3cret"
	page := func(code int, contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Location", "/login?state="+secret)
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		}
	}
	for name, foreign := range map[string]http.HandlerFunc{
		"login form":   page(http.StatusOK, "text/html", "<input value="+secret+">"),
		"other JSON":   page(http.StatusOK, "application/json", `{"items":[{"metadata":{"name":"`+secret+`","labels":1}}]}`),
		"proxy's page": page(http.StatusBadGateway, "text/html", secret),
		"proxy's JSON": page(http.StatusForbidden, "application/json", `{"status":"Failure","message":"`+secret+`"}`),
		"redirect":     page(http.StatusFound, "text/html", secret),
		"not HTTP": func(w http.ResponseWriter, _ *http.Request) {
			if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(connection, secret+"\r\n\r\n")
				connection.Close()
			}
		},
	} {
		for _, query := range []cluster.Query{{}, {Node: "node-a"}} {
			if _, err := cluster.Read(t.Context(), serve(t, foreign), query); err == nil || strings.Contains(err.Error(), secret) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		allButNodes := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/v1/nodes" {
				fmt.Fprint(w, `{"kind":"NodeList","items":[{"metadata":{"name":"node-a"}}]}`)
			} else {
				foreign(w, r)
			}
		})
		result, err := cluster.Read(t.Context(), allButNodes, cluster.Query{Want: everything})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if said := fmt.Sprint(result.PodsError, result.Notes); result.PodsError == nil || len(result.Configs) > 0 || strings.Contains(said, secret) {
			t.Errorf("%s: said %s, configurations %q", name, said, result.Configs)
		}
	}
}
