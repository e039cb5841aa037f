package functions_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/aws/functions"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/workflow"
)

func TestATaskReachesTheOtherFunctionWithItsDeadline(t *testing.T) {
	inspect := handlers.InspectDatabase(&workflow.Workflow{SQL: func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > time.Hour {
			t.Errorf("the deadline is %v", deadline)
		}
		return sqltask.Answer{Again: true, Cursor: task.Cursor}, errors.New("the server said no")
	}})
	lambda := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var payload json.RawMessage
		_ = json.NewDecoder(r.Body).Decode(&payload)
		output, err := inspect(r.Context(), payload)
		if strings.Contains(r.URL.Path, "broken") || err != nil {
			w.Header().Set("X-Amz-Function-Error", "Unhandled")
		}
		_, _ = w.Write(output)
	}))
	defer lambda.Close()
	config := local.SimulatedConfig(simulator.Scenario{}, lambda.Client())
	config.BaseEndpoint = &lambda.URL
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()

	task := sqltask.Task{Action: sqltask.AnalyzeGreen, Cursor: []byte("7")}
	answer, err := functions.SQL(config, "inspect")(ctx, task)
	if err == nil || err.Error() != "the server said no" || !answer.Again || string(answer.Cursor) != "7" {
		t.Errorf("got %+v, %v", answer, err)
	}
	if _, err := functions.SQL(config, "broken")(ctx, task); err == nil || !strings.Contains(err.Error(), "failed") {
		t.Errorf("a function's failure gave %v", err)
	}
}
