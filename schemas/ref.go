package schemas

import (
	"crypto/sha256"
	"fmt"
)

// Ref names content in the store by digest, so that messages and state stay small.
type Ref struct {
	Digest string `json:"digest"`
	Size   int    `json:"size"`
	// Pack and Offset say where the content is, if it shares one stored value with other content.
	Pack   string `json:"pack,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

// RefOf returns the reference that data has once it is stored by itself.
func RefOf(data []byte) Ref {
	return Ref{Digest: fmt.Sprintf("%x", sha256.Sum256(data)), Size: len(data)}
}
