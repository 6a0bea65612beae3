package rig

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// Percentile returns the value at the nearest rank, for a percent from 0 to 100. Values must not be empty.
func Percentile[T cmp.Ordered](values []T, percent float64) T {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[max(int(math.Ceil(percent*float64(len(sorted))/100)), 1)-1]
}

// Repeat measures something several times, and returns the median times and the highest peak.
func Repeat(times int, measure func() (Usage, error)) (Usage, error) {
	var walls, cpus []time.Duration
	var peak int64
	for range max(times, 1) {
		usage, err := measure()
		if err != nil {
			return Usage{}, err
		}
		walls, cpus, peak = append(walls, usage.Wall), append(cpus, usage.CPU), max(peak, usage.Peak)
	}
	return Usage{Wall: Percentile(walls, 50), CPU: Percentile(cpus, 50), Peak: peak}, nil
}

// Megabytes writes a number of bytes in millions.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// Ratio divides one figure by another.
func Ratio[T ~int | ~int64 | ~float64](a, b T) float64 { return float64(a) / float64(b) }

// Table collects rows, and prints them in columns.
type Table struct {
	title string
	rows  []string
}

// NewTable starts a table with its column headings.
func NewTable(title string, headings ...string) *Table {
	return &Table{title: title, rows: []string{strings.Join(headings, "\t")}}
}

// Row adds a row. Durations and fractions are rounded for reading.
func (t *Table) Row(values ...any) {
	cells := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case time.Duration:
			cells[i] = duration(value)
		case float64:
			cells[i] = fmt.Sprintf("%.2f", value)
		default:
			cells[i] = fmt.Sprint(value)
		}
	}
	t.rows = append(t.rows, strings.Join(cells, "\t"))
}

// Print writes the table to stdout.
func (t *Table) Print() {
	fmt.Printf("\n%s\n\n", t.title)
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(t.rows, "\n"))
	columns.Flush()
}

func duration(d time.Duration) string {
	switch {
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d >= 10*time.Millisecond:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	default:
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
}
