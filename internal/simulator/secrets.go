package simulator

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/stepup-rds/stepup/internal/simulator/live"
)

const getSecretValue = "secretsmanager.GetSecretValue"

// A login is a database's secret, as Secrets Manager lays it out.
type login struct {
	Engine   string `json:"engine"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Username string `json:"username"`
	Password string `json:"password"`
	DBName   string `json:"dbname"`
}

// serveSecret answers for Secrets Manager. Each live database has a secret of its own name, which leads to that name's endpoint.
func (r *RDS) serveSecret(req *http.Request, region string) reply {
	var asked struct {
		SecretID string `json:"SecretId"`
	}
	_ = json.NewDecoder(req.Body).Decode(&asked) // without a name, no secret is found
	name := asked.SecretID
	if parts := strings.Split(name, ":"); len(parts) == 7 && parts[4] == Account {
		region, name = parts[3], parts[6]
	}
	defer r.lock()()
	var found *endpoint
	if r.host != nil {
		found = cmp.Or(r.host.endpoints[endpointName{KindCluster, region, name}], r.host.endpoints[endpointName{KindInstance, region, name}])
	}
	if found == nil {
		return r.jsonReply(http.StatusBadRequest, struct {
			Type    string `json:"__type"`
			Message string
		}{"ResourceNotFoundException", "Secrets Manager can't find the specified secret."})
	}
	secret, _ := json.Marshal(login{pick(isPostgres(found.engine), postgres, mysql), loopback, found.Port, live.MasterUser, live.MasterPassword, live.AppDatabase})
	return r.jsonReply(http.StatusOK, struct{ ARN, Name, SecretString string }{secretARN(region, name), name, string(secret)})
}

func secretARN(region, name string) string {
	return "arn:" + partition(region) + ":secretsmanager:" + region + ":" + Account + ":secret:" + name
}

func (r *RDS) jsonReply(status int, document any) reply {
	body, _ := json.Marshal(document) // the documents hold only strings
	return reply{status: status, body: body, contentType: "application/x-amz-json-1.1", date: r.now}
}
