// Package reply finds the JSON in what a model answered. It forgives the form, but never takes an
// answer that is missing or cut off for a whole one.
package reply

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/text"
)

// The ways in which there is no answer to read.
var (
	ErrEmpty   = errors.New("the reply is empty")
	ErrCutOff  = errors.New("the reply was cut off")
	ErrRefused = errors.New("the model refused, or could not read the material")
)

// Decode reads a typed answer into target: the last JSON object that has the required keys.
func Decode(answer string, target any, requiredKeys ...string) error {
	found, err := Extract(answer, requiredKeys...)
	if err != nil {
		return err
	}
	for _, document := range slices.Backward(found.Documents) {
		if !hasKeys(document, requiredKeys) {
			continue
		}
		err := json.Unmarshal(document, target)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("the reply has the wrong shape: %q cannot be a JSON %s", mismatch.Field, mismatch.Value)
		}
		return err
	}
	return found.Lacks(requiredKeys...)
}

// hasKeys ignores letter case, as decoding does.
func hasKeys(document json.RawMessage, keys []string) bool {
	var fields map[string]any
	if json.Unmarshal(document, &fields) != nil {
		return false
	}
	for name, value := range fields {
		keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return value != nil && strings.EqualFold(key, name) })
	}
	return len(keys) == 0
}

// Lacks is the error for an answer in which no document has the keys.
func (e Extraction) Lacks(keys ...string) error {
	if len(e.Documents) == 0 {
		return fmt.Errorf("the reply holds no JSON: %q", text.Line(e.prose, 120))
	}
	last := string(e.Documents[len(e.Documents)-1])
	return fmt.Errorf(`the reply has no JSON object with "%s": %s`, strings.Join(keys, `" and "`), text.Line(last, 120))
}
