package decision_test

import (
	"encoding/json"
	"strings"
	"testing"

	"fleet/internal/orders/decision"
)

func TestToolTextReadsAsItWasPrinted(t *testing.T) {
	t.Parallel()
	for stored, want := range map[string]string{
		`"one\ntwo"`: "one\ntwo",
		`not JSON`:   "not JSON",
		`{"where":"age \u003e 7","n":7,"id":"7"}`:            "where: age > 7\nn: 7\nid: \"7\"",
		`{"script":"a\nb: c\n","none":[],"x":null}`:          "script: |\n  a\n  b: c\nnone: []\nx: null",
		`{"rows":[{"a":1},"b"],"rows":12345678901234567890}`: "rows:\n  -\n    a: 1\n  - b\nrows: 12345678901234567890",
	} {
		if got := decision.Readable(json.RawMessage(stored)); got != want {
			t.Errorf("%s reads %q, want %q", stored, got, want)
		}
	}
}

func TestASummaryKeepsFieldsApart(t *testing.T) {
	t.Parallel()
	got := decision.ReadableLine(json.RawMessage(`{"note":"age > 7\nand more","disk":{"used":95},"ok":false}`))
	if want := "note: age > 7 and more; disk: used: 95; ok: false"; strings.Join(strings.Fields(got), " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzToolTextGrowsNoFasterThanItsInput(f *testing.F) {
	f.Add(`{"a":[1,"b\n",{}]}`)
	f.Add(strings.Repeat("[", 500) + strings.Repeat("]", 500))
	f.Fuzz(func(t *testing.T, s string) {
		if shown := decision.Readable(json.RawMessage(s)); len(shown) > 50*len(s) {
			t.Fatalf("%d bytes are shown as %d", len(s), len(shown))
		}
	})
}
