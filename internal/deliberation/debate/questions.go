package debate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/deliberation"
	"fleet/internal/llm/jsonschema"
	"fleet/internal/llm/reply"
	"fleet/internal/text"
	"fleet/schemas"
)

const (
	maxOptions = 6
	// maxRunes bounds one statement, so that every position fits in the next round's prompt.
	maxRunes = 1500
)

const framing = `You are the moderator of a debate. Do not review the material, and set aside the reply shape given above.
State the one question that must be decided, and the options that the debaters will choose among: two to six, each a whole course of action that excludes the others.
- Where the topic or the material names options, take all of them, in their order and their own words.
- Where it proposes one thing, the options are to go ahead as it stands, to go ahead once its faults are mended, and not to go ahead.
Describe each fairly in one sentence. Give no opinion, and no letters or numbers.
Answer with JSON alone: {"question":"…","options":[{"title":"…","description":"…"}]}`

const stating = `This is a debate. Report no findings, and set aside the reply shape given above.
Choose exactly one option, from your own perspective. Argue for it in at most 150 words, from facts in the material, and give your strongest objection to each of the others. Do not name your faction or your voices: others will read your words unsigned.
Answer with JSON alone: {"argument":"…","objections":[{"option":"letter","reason":"…"}],"option":"letter"}`

// Framing asks the moderator for the motion.
func Framing(context string) deliberation.Question[schemas.Motion] {
	option := jsonschema.Object(jsonschema.Field("title", jsonschema.Text), jsonschema.Field("description", jsonschema.Text))
	return deliberation.Question[schemas.Motion]{
		Prompt: strings.TrimSpace(framing + "\n\n" + context), Read: readMotion,
		Schema: jsonschema.Object(jsonschema.Field("question", jsonschema.Text), jsonschema.Field("options", jsonschema.List(option))),
	}
}

// writtenOption is an option as the moderator gives it: an object, or only its title.
type writtenOption schemas.Option

func (o *writtenOption) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &o.Title) == nil {
		return nil
	}
	return json.Unmarshal(data, (*schemas.Option)(o))
}

func readMotion(answer string) (motion schemas.Motion, err error) {
	var written struct {
		Question string
		Options  []writtenOption
	}
	if err := reply.Decode(answer, &written, "question", "options"); err != nil {
		return motion, err
	}
	if n := len(written.Options); n < 2 || n > maxOptions {
		return motion, fmt.Errorf("a debate needs 2 to %d options, and the reply has %d", maxOptions, n)
	}
	motion.Question = text.Line(written.Question, maxRunes)
	titles := map[string]bool{"": true}
	for i, option := range written.Options {
		id := string(rune('A' + i))
		title := text.Line(strings.TrimPrefix(option.Title, id+". "), 200)
		if titles[strings.ToLower(title)] {
			return motion, fmt.Errorf("option %d has no title of its own", i+1)
		}
		titles[strings.ToLower(title)] = true
		motion.Options = append(motion.Options, schemas.Option{ID: id, Title: title, Description: text.Line(option.Description, 500)})
	}
	return motion, nil
}

// Stating asks a faction, whose own prompt comes first, for its position.
func Stating(prompt string, motion schemas.Motion) deliberation.Question[schemas.Position] {
	var ids []string
	for _, option := range motion.Options {
		ids = append(ids, option.ID)
	}
	choice := jsonschema.Field("option", jsonschema.OneOf(ids...))
	objections := jsonschema.List(jsonschema.Object(choice, jsonschema.Field("reason", jsonschema.Text)))
	return deliberation.Question[schemas.Position]{
		Prompt: prompt + "\n\n" + deliberation.Quoted("The motion", motion) + stating,
		Schema: jsonschema.Object(jsonschema.Field("argument", jsonschema.Text), jsonschema.Field("objections", objections), choice),
		Read:   func(answer string) (schemas.Position, error) { return readPosition(answer, motion) },
	}
}

func readPosition(answer string, motion schemas.Motion) (schemas.Position, error) {
	var written schemas.Position
	if err := reply.Decode(answer, &written, "option", "argument"); err != nil {
		return written, err
	}
	position := schemas.Position{Option: optionNamed(motion, written.Option), Argument: text.Line(written.Argument, maxRunes)}
	if position.Option == "" {
		return position, fmt.Errorf("the reply takes no stance: %q is not the letter of one option", text.Line(written.Option, 80))
	}
	if position.Argument == "" {
		return position, errors.New("the reply gives no argument for its option")
	}
	for _, o := range written.Objections {
		o = schemas.Objection{Option: optionNamed(motion, o.Option), Reason: text.Line(o.Reason, maxRunes/2)}
		if o.Option != "" && o.Option != position.Option && o.Reason != "" && objection(&position, o.Option) == "" {
			position.Objections = append(position.Objections, o)
		}
	}
	return position, nil
}

// optionNamed takes a letter, a title or both. It never guesses from a phrase such as "A or B".
func optionNamed(motion schemas.Motion, written string) string {
	words := func(s string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return strings.ContainsRune(" .:()-—\n", r) }), " ")
	}
	for _, option := range motion.Options {
		both := option.ID + " " + option.Title
		for _, name := range []string{option.ID, "option " + option.ID, option.Title, both, "option " + both} {
			if words(written) == words(name) {
				return option.ID
			}
		}
	}
	return ""
}

// Notes gives a faction back what it alone found in the target, the worst first, within so many bytes.
func Notes(summaries []string, findings []schemas.Finding, room int) string {
	var notes []string
	for _, f := range slices.SortedStableFunc(slices.Values(findings), func(a, b schemas.Finding) int { return cmp.Compare(a.Severity, b.Severity) }) {
		notes = append(notes, fmt.Sprintf("%s %s: %s", f.Severity, f.Path, f.Text))
	}
	return deliberation.Quoted("Your own notes from reading the target", within(deliberation.Distinct(append(notes, summaries...)), room))
}

// Outline tells a seat what a target holds when no one prompt can.
func Outline(topic string, paths []string, room int) string {
	return "The target is too large to show whole. Read what you need with the tools.\n" +
		deliberation.Quoted("The topic", text.Line(topic, maxRunes)) + deliberation.Quoted("Its files", within(deliberation.Distinct(paths), room))
}

func within(lines []string, room int) []string {
	for i := range lines {
		lines[i] = text.Line(lines[i], 400)
		if room -= len(lines[i]); room < 0 {
			return append(lines[:i], fmt.Sprintf("and %d more", len(lines)-i))
		}
	}
	return lines
}

// Confronting gives a faction its own position and all the challenges, without their authors.
func Confronting(own schemas.Position, challenges []schemas.Challenge, factions []schemas.Faction) string {
	type unsigned struct {
		Against string `json:"against"`
		For     string `json:"for"`
		Quote   string `json:"quote"`
	}
	var quotes []unsigned
	for _, challenge := range challenges {
		author := factions[slices.IndexFunc(factions, func(f schemas.Faction) bool { return f.ID == challenge.From })]
		signature := regexp.MustCompile(`(?i)\b(` + regexp.QuoteMeta(cmp.Or(author.Profile.Name, author.ID)) + `|` + regexp.QuoteMeta(author.ID) + `)s?\b`)
		quotes = append(quotes, unsigned{challenge.Against, challenge.For, signature.ReplaceAllString(challenge.Quote, "[a faction]")})
	}
	return deliberation.Quoted("Your first position", own) + deliberation.Quoted("The challenges", quotes) +
		"This is the last round. Answer the challenges to your option in your argument. Change your choice if they show you wrong, and never just to agree: a person settles what stays in dispute."
}
