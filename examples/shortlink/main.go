// Shortlink serves short links, and checks now and then that their targets still answer.
package main

import (
	"context"
	"database/sql"
	"flag"
	"log"
	"net/http"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	driver := flag.String("driver", "sqlite", "a database/sql driver that is linked in")
	source := flag.String("database", "links.db", "data source name")
	flag.Parse()

	db, err := sql.Open(*driver, *source)
	if err != nil {
		log.Fatal(err)
	}
	store := &Store{db: db}
	go NewChecker(store).Run(context.Background(), time.Hour)

	api := &API{store: store, blocked: []string{`^https?://localhost\b`, `\.exe$`}}
	server := &http.Server{Addr: *listen, Handler: api.Routes(), ReadHeaderTimeout: 5 * time.Second}
	log.Fatal(server.ListenAndServe())
}
