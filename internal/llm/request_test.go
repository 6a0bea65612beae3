package llm

import "testing"

func TestDigestTellsRequestsApart(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for i, request := range []Request{
		{}, {System: "ab"}, {Shared: "ab"}, {Brief: "ab"}, {System: "a", Shared: "b"}, {System: "1:a"}, {Schema: []byte("{}")},
		{Final: true}, {Tools: []Tool{{Name: "read"}}}, {History: []Message{{Text: "ab"}}},
	} {
		for _, model := range []string{"small", "large"} {
			digest, err := request.Digest([]string{model})
			if earlier, taken := seen[digest]; taken || err != nil {
				t.Fatalf("request %d has the digest of request %d, with error %v", i, earlier, err)
			}
			seen[digest] = i
		}
	}
}
