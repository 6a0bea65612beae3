package debate_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/deliberation/debate"
	"fleet/schemas"
)

var motion = schemas.Motion{Question: "Which?", Options: []schemas.Option{{ID: "A", Title: "Keep it"}, {ID: "B", Title: "Use a queue"}, {ID: "C", Title: "Drop it"}}}

func TestOnlyUnanimityResolvesAndChallengesAreRealDisagreements(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		option := rapid.SampledFrom([]string{"A", "B", "C"})
		sides, first, last := make([]schemas.Side, rapid.IntRange(2, 3).Draw(t, "factions")), map[string]bool{}, map[string]bool{}
		for i := range sides {
			sides[i] = schemas.Side{
				Faction: fmt.Sprint(i), Before: &schemas.Position{Option: option.Draw(t, "before"), Argument: fmt.Sprint("because ", i)},
				After: &schemas.Position{Option: option.Draw(t, "after"), Argument: "still"},
			}
			first[sides[i].Before.Option], last[sides[i].After.Option] = true, true
		}
		d := debate.Resolve(schemas.Run{Kind: "review", ID: "r"}, motion, sides)
		if agreed := len(first) == 1 || len(last) == 1; agreed != (d.Resolution == schemas.Unanimous) || agreed != (d.Call == nil) || agreed != (len(debate.Dissent(d)) == 0) {
			t.Fatalf("first %v and last %v gave %+v", first, last, d)
		}
		if len(d.Challenges) != len(sides)*(len(first)-1) {
			t.Fatalf("%d challenges among %v", len(d.Challenges), first)
		}
		for _, c := range d.Challenges {
			if !first[c.Against] || c.For == c.Against || c.Quote != "because "+c.From {
				t.Fatalf("%+v is no real disagreement", c)
			}
		}
		if !slices.Equal(d.Challenges, debate.Challenges(rapid.Permutation(sides).Draw(t, "order"))) {
			t.Fatal("the order of the challenges tells who spoke")
		}
	})
}

func TestAStanceIsOneOptionHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]string{
		"B": "B", " b ": "B", "Option B": "B", "(B)": "B", "B. Use a queue": "B", "use a queue": "B", "A or B": "", "2": "", "": "", "Both": "",
	} {
		position, err := debate.Stating("", motion).Read(fmt.Sprintf(`{"option":%q,"argument":"It scales."}`, written))
		if position.Option != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", written, position.Option, err)
		}
	}
}

func TestAMotionNeedsARealChoice(t *testing.T) {
	t.Parallel()
	for _, options := range []string{`[]`, `[{"title":"Ship"}]`, `[{"title":"Ship"},{"title":"ship"}]`, `[{"title":"Ship"},{"title":" "}]`} {
		if _, err := debate.Framing("").Read(`{"question":"Ship?","options":` + options + `}`); err == nil {
			t.Errorf("%s passed for a motion", options)
		}
	}
}

func TestOptionsMayBeBareTitles(t *testing.T) {
	motion, err := debate.Framing("").Read(`{"question":"Ship?","options":["Ship",{"title":"Wait","description":"For the fix."}]}`)
	if err != nil || len(motion.Options) != 2 || motion.Options[0] != (schemas.Option{ID: "A", Title: "Ship"}) || motion.Options[1].Description != "For the fix." {
		t.Errorf("%+v, error %v", motion, err)
	}
	const want = `the reply has the wrong shape: "options" cannot be a JSON string`
	if _, err := debate.Framing("").Read(`{"question":"Ship?","options":"yes or no"}`); err == nil || err.Error() != want {
		t.Errorf("error %v", err)
	}
}
