package words

import "testing"

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{Amount("cpu", 0), "0"}, {Amount("cpu", 250), "250m"}, {Amount("cpu", 10000), "10"}, {Amount("cpu", -1500), "-1.5"},
		{Amount("memory", 1023), "1023"}, {Amount("memory", 3<<29), "1.5Gi"}, {Amount("memory", 1<<30-1), "1023.99Mi"},
		{Count(1, "pod"), "1 pod"}, {List([]string{"a", "b", "c"}), "a, b and c"}, {Some([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
		{Printable("é\x1b[2J\n"), `é\x1b[2J\n`}, {ShellWord("node-1"), "node-1"}, {ShellWord("it's"), `'it'\''s'`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
