// Package process runs the operator's programs.
package process
