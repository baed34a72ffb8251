package history

import (
	"database/sql"
	"fmt"
	"strings"
)

// Page is a window on a list. A zero Limit means all of it.
type Page struct{ Offset, Limit int }

func (p Page) sql() string {
	if p.Limit <= 0 {
		return ""
	}
	return fmt.Sprintf(" LIMIT %d OFFSET %d", p.Limit, p.Offset)
}

// conditions builds a WHERE clause whose values are all bound.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(wanted bool, term string, args ...any) {
	if wanted {
		c.terms, c.args = append(c.terms, term), append(c.args, args...)
	}
}

func (c *conditions) sql() string { return " WHERE " + strings.Join(append(c.terms, "1"), " AND ") }

func idList[T any](items []T, id func(T) int) string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = fmt.Sprint(id(item))
	}
	return strings.Join(ids, ",")
}

// querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// each runs a query, scans each row into the fields that columns returns for a new item, and passes that to use.
func each[T any](from querier, columns func(*T) []any, use func(T), query string, args ...any) error {
	rows, err := from.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return err
		}
		use(item)
	}
	return rows.Err()
}

func collect[T any](from querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	items := []T{}
	if err := each(from, columns, func(item T) { items = append(items, item) }, query, args...); err != nil {
		return nil, err
	}
	return items, nil
}

// list is collect with errors for the user.
func list[T any](s *Store, columns func(*T) []any, query string, args ...any) ([]T, error) {
	items, err := collect(s.db, columns, query, args...)
	return items, s.explain(err)
}

// first returns the only item of a list, or says that what was asked for is missing.
func first[T any](items []T, err error, what string) (T, error) {
	var none T
	if err != nil {
		return none, err
	}
	if len(items) == 0 {
		return none, fmt.Errorf("%s is %w", what, ErrNotFound)
	}
	return items[0], nil
}
