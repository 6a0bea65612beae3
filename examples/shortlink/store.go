package main

import (
	"context"
	"database/sql"
	"fmt"
)

// Link is a short name for a URL.
type Link struct {
	Slug  string `json:"slug"`
	URL   string `json:"url"`
	Owner string `json:"owner"`
}

// Store keeps links in a SQL database.
type Store struct {
	db *sql.DB
}

// Add saves a link.
func (s *Store) Add(ctx context.Context, link Link) error {
	_, err := s.db.ExecContext(ctx, "INSERT INTO links (slug, url, owner) VALUES (?, ?, ?)", link.Slug, link.URL, link.Owner)
	return err
}

// URL returns the target of a slug.
func (s *Store) URL(ctx context.Context, slug string) (url string, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT url FROM links WHERE slug = ?", slug).Scan(&url)
	return url, err
}

// List returns the links of one owner or, with none given, all of them.
func (s *Store) List(ctx context.Context, owner string) ([]Link, error) {
	query := "SELECT slug, url, owner FROM links"
	if owner != "" {
		query += fmt.Sprintf(" WHERE owner = '%s'", owner)
	}
	rows, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var links []Link
	for rows.Next() {
		var link Link
		if err := rows.Scan(&link.Slug, &link.URL, &link.Owner); err != nil {
			return nil, err
		}
		links = append(links, link)
	}
	return links, rows.Err()
}
