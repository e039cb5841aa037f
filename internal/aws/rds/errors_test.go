package rds

import (
	"context"
	"io"
	"testing"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

func TestClassifyGoesByTheCode(t *testing.T) {
	for code, want := range map[string]Class{
		"InvalidParameterCombination": Refused, "DBUpgradeDependencyFailure": Refused, "InvalidVPCNetworkStateFault": Refused,
		"InvalidDBInstanceState": Busy, "InvalidDBClusterStateFault": Busy, "InvalidGlobalClusterStateFault": Busy,
		"DBInstanceNotFound": NotFound, "DBClusterNotFoundFault": NotFound, "DBSnapshotAlreadyExists": Exists,
		"Throttling": Throttled, "ThrottlingException": Throttled, "AccessDenied": Denied, "ExpiredToken": Unauthenticated,
	} {
		if got := Classify(&smithy.GenericAPIError{Code: code, Message: "Rate exceeded: not found"}); got != want {
			t.Errorf("%s is of class %d, want %d", code, got, want)
		}
	}
}

func TestACallCutShortMayHaveTakenEffect(t *testing.T) {
	for _, err := range []error{context.Canceled, context.DeadlineExceeded, &smithyhttp.RequestSendError{Err: io.EOF}} {
		if got := Classify(&smithy.OperationError{Err: err}); got != Unanswered {
			t.Errorf("%v is of class %d, want Unanswered", err, got)
		}
	}
}
