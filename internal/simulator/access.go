package simulator

import (
	"cmp"
	"slices"
)

const (
	defaultSubnetGroup   = "default"
	defaultSecurityGroup = "sg-default"
)

// Access is how a database is reached and guarded. A cluster's instances share it.
type Access struct {
	SubnetGroup    string   `json:"subnetGroup,omitempty"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
	Public         bool     `json:"public,omitempty"`
	// KMSKey turns encryption on.
	KMSKey string `json:"kmsKey,omitempty"`
	// ManagedPassword keeps the master password in Secrets Manager.
	ManagedPassword bool `json:"managedPassword,omitempty"`
	// Roles are the ARNs of associated IAM roles.
	Roles []string `json:"roles,omitempty"`
}

func (a Access) withDefaults() Access {
	a.SubnetGroup = cmp.Or(a.SubnetGroup, defaultSubnetGroup)
	if len(a.SecurityGroups) == 0 {
		a.SecurityGroups = []string{defaultSecurityGroup}
	}
	return a
}

// access reads where a new database goes. In the default subnets it is public
// unless told otherwise.
func (q *request) access() Access {
	a := Access{
		SubnetGroup: q.Get("DBSubnetGroupName"), SecurityGroups: q.list("VpcSecurityGroupIds", "VpcSecurityGroupId"),
		KMSKey:          cmp.Or(q.Get("KmsKeyId"), pick(q.flag("StorageEncrypted"), "alias/aws/rds", "")),
		ManagedPassword: q.flag("ManageMasterUserPassword"),
	}.withDefaults()
	a.Public = pick(q.Has("PubliclyAccessible"), q.flag("PubliclyAccessible"), a.SubnetGroup == defaultSubnetGroup)
	return a
}

type accessXML struct {
	StorageEncrypted, PubliclyAccessible bool
	KMSKey                               string             `xml:"KmsKeyId,omitempty"`
	SecurityGroups                       []securityGroupXML `xml:"VpcSecurityGroups>VpcSecurityGroupMembership"`
	MasterUsername                       string
	MasterUserSecret                     *secretXML
}

type secretXML struct{ SecretArn, SecretStatus string }

type roleXML struct{ RoleArn, Status string }

func (db *database) accessXML() accessXML {
	a := db.access
	out := accessXML{
		StorageEncrypted: a.KMSKey != "", PubliclyAccessible: a.Public, KMSKey: a.KMSKey, MasterUsername: "master",
		SecurityGroups: mapped(a.SecurityGroups, func(id string) securityGroupXML { return securityGroupXML{id, "active"} }),
	}
	if a.ManagedPassword && db.cluster == nil {
		out.MasterUserSecret = &secretXML{secretARN(db.region, "rds!"+db.resourceID()), "active"}
	}
	return out
}

func (db *database) rolesXML() []roleXML {
	return mapped(pick(db.cluster == nil, db.access.Roles, nil), func(role string) roleXML { return roleXML{role, "ACTIVE"} })
}

func (a Access) clone() Access {
	a.SecurityGroups, a.Roles = slices.Clone(a.SecurityGroups), slices.Clone(a.Roles)
	return a
}
