package pattern

import (
	"context"
	"database/sql"
)

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// eachRow runs a query, and calls visit after scanning each row into the targets.
func eachRow(ctx context.Context, db querier, query string, args, targets []any, visit func() error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column returns the values of a query that selects one column.
func column[T any](ctx context.Context, db querier, query string, args ...any) ([]T, error) {
	var values []T
	var value T
	err := eachRow(ctx, db, query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}

// transaction prepares each of its statements once.
type transaction struct {
	ctx      context.Context
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
}

func (t *transaction) prepare(query string) (statement *sql.Stmt, err error) {
	if t.prepared[query] == nil {
		t.prepared[query], err = t.tx.PrepareContext(t.ctx, query)
	}
	return t.prepared[query], err
}

func (t *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := t.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

// exec runs a statement, and returns the id of the latest row that was inserted.
func (t *transaction) exec(query string, args ...any) (int64, error) {
	statement, err := t.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(t.ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}
