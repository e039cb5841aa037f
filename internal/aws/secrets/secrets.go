// Package secrets reads a database's login from Secrets Manager.
package secrets

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/stepup-rds/stepup/internal/inspect"
)

// Logins returns the way for an inspector to read the login in a secret, which is in its ARN's region.
func Logins(config aws.Config) func(ctx context.Context, secretARN string) (inspect.Login, error) {
	return func(ctx context.Context, secretARN string) (login inspect.Login, err error) {
		secret, _ := arn.Parse(secretARN) // the request has been checked
		client := secretsmanager.NewFromConfig(config, func(o *secretsmanager.Options) { o.Region = secret.Region })
		out, err := client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &secretARN})
		if err != nil {
			return login, err
		}
		// The decoder's own error may quote the secret.
		if json.Unmarshal([]byte(aws.ToString(out.SecretString)), &login) != nil || login.Username == "" {
			return inspect.Login{}, errors.New(`the secret is not JSON with "username" and "password"`)
		}
		return login, nil
	}
}
