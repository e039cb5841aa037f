package mysql

import (
	"context"
	"errors"

	driver "github.com/go-sql-driver/mysql"

	"github.com/stepup-rds/stepup/internal/sqltask"
)

// WayBack refuses every task of the way back, which stepup has for PostgreSQL only.
func WayBack(context.Context, *driver.Config, *driver.Config, sqltask.Task) (sqltask.Answer, error) {
	return sqltask.Answer{}, errors.New("stepup has no SQL for the way back of MySQL")
}
