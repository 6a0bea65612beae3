package schemas

import (
	"fmt"
	"time"
)

// Alarm says which lane looks after an unfinished record, and when it next must.
type Alarm struct {
	Lane Lane `json:"lane"`
	// Due is zero for a record that waits on a person.
	Due time.Time `json:"due,omitzero"`
}

// CheckFormat refuses a stored record that this build would misread.
func CheckFormat(stored, known int) error {
	if stored != known {
		return fmt.Errorf("its format version is %d, and this build of Fleet reads version %d", stored, known)
	}
	return nil
}
