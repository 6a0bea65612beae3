// Package metrics counts what a server does, for Prometheus.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"fleet/internal/bus"
	"fleet/internal/store/health"
	"fleet/schemas"
)

// Metrics are one process's.
type Metrics struct {
	registry *prometheus.Registry
	make     promauto.Factory
	messages *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	jobs     *prometheus.CounterVec
	tokens   *prometheus.CounterVec
}

// New returns the metrics that every server has.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m := &Metrics{registry: registry, make: promauto.With(registry)}
	m.messages = m.counter("fleet_messages_total", "Deliveries that this process handled, by how they ended.", "inbox", "fate")
	m.jobs = m.counter("fleet_jobs_total", "Attempts at jobs whose end this process recorded.", "status")
	m.tokens = m.counter("fleet_tokens_total", "Tokens that those attempts spent.", "model")
	m.seconds = m.make.NewHistogramVec(prometheus.HistogramOpts{
		Name: "fleet_message_seconds", Help: "How long a message took to handle.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 11),
	}, []string{"inbox"})
	return m
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return m.make.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

// Handler serves the metrics. Those that cannot be read, as in an outage, are left out.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Observe counts one delivery.
func (m *Metrics) Observe(handled bus.Handled) {
	m.messages.WithLabelValues(string(handled.Inbox), string(handled.Outcome)).Inc()
	if handled.Outcome != bus.Done {
		return
	}
	m.seconds.WithLabelValues(string(handled.Inbox)).Observe(handled.Took.Seconds())
	var receipt schemas.Receipt
	if handled.Message.Type == schemas.TypeJobFinished && schemas.Unmarshal(handled.Message.Data, &receipt) == nil {
		m.jobs.WithLabelValues(string(receipt.Status)).Inc()
		if tokens := receipt.Usage.Tokens(); tokens > 0 {
			m.tokens.WithLabelValues(receipt.Model).Add(float64(tokens))
		}
	}
}

// WatchProcess adds this process's connection and its slots for model jobs.
func (m *Metrics) WatchProcess(b *bus.Bus) {
	gauge := func(name, help string, read func() int) {
		m.make.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("fleet_bus_connected", "1 while this process is connected to the bus.", func() int { return oneIf(b.Conn().IsConnected()) })
	gauge("fleet_store_writable", "1 while the store is sound and takes a test write.", func() int { return oneIf(b.Writable(context.Background()) == nil) })
	gauge("fleet_store_damaged", "1 once the store is known to have lost or corrupted data.", func() int {
		return oneIf(errors.Is(b.Fault(context.Background()), bus.ErrDamaged))
	})
	gauge("fleet_worker_slots", "The most model jobs at a time.", func() int { slots, _ := b.Activity(schemas.ModelJobs); return slots })
	gauge("fleet_worker_busy", "Model jobs that are running.", func() int { _, busy := b.Activity(schemas.ModelJobs); return busy })
}

// WatchBus adds the figures of the whole bus, which are the same in every process that has them.
func (m *Metrics) WatchBus(ctx context.Context, b *bus.Bus) error {
	reviews := m.counter("fleet_reviews_total", "Results published on the bus since this process started.", "status")
	m.registry.MustRegister(busCollector{b})
	return b.Listen(ctx, schemas.ResultPrefix+">", func(report struct{ Status string }) { reviews.WithLabelValues(report.Status).Inc() })
}

// busCollector reads the bus only when it is scraped.
type busCollector struct{ bus *bus.Bus }

// Describe implements prometheus.Collector. With no description, the collector may leave figures out.
func (busCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c busCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	if status, err := health.Read(ctx, c.bus); err == nil {
		queues := status.Queues
		for _, queue := range queues.Inboxes {
			inbox, waited := prometheus.Labels{"inbox": strings.ToValidUTF8(string(queue.Inbox), "?")}, 0
			if !queue.Oldest.IsZero() {
				waited = int(time.Since(queue.Oldest).Seconds())
			}
			gauge("fleet_queue_depth", "Messages that wait or are being handled.", queue.Depth, inbox)
			gauge("fleet_queue_oldest_seconds", "The age of the oldest of them.", waited, inbox)
			gauge("fleet_queue_stalled", "1 while messages wait and no server takes them.", oneIf(queue.Stalled), inbox)
		}
		gauge("fleet_dead_letters", "Stored dead letters.", queues.DeadLetters, nil)
		gauge("fleet_full", "1 while new work is refused.", oneIf(queues.Full != ""), nil)
	}
	if streams, err := c.bus.Streams(ctx); err == nil {
		gauge("fleet_store_bytes", "The size of one replica of the store.", int(bus.Size(streams)), nil)
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
