// Package schemas holds what the services share: subjects, event types and the data that events
// carry. It has no behaviour beyond naming and ordering. The JSON Schemas in json/ are generated
// from it.
package schemas
