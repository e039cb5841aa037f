package workflow

import (
	"strings"
	"testing"

	"github.com/aws/smithy-go"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestARoleThatMayNotBePassedNamesTheSetting(t *testing.T) {
	f := Trouble("app", &smithy.GenericAPIError{Code: "AccessDenied", Message: "not authorized to perform: iam:PassRole on resource: backups"})
	if f.Code != api.AccessDenied || !strings.Contains(f.Summary, "backups") || !strings.Contains(f.Fix, "optionRoleArns") {
		t.Errorf("the finding is %+v", f)
	}
}
