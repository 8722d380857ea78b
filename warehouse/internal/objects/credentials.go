package objects

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// instanceRole is the variable that lets a cloud's metadata service be asked for credentials.
const instanceRole = "GATEHOUSE_STORE_INSTANCE_ROLE"

// newCredentials takes the first that are found, and goes unsigned with none.
func newCredentials() *credentials.Credentials {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if assumesRole(os.Getenv) {
		providers = append(providers, &credentials.IAM{})
	}
	return credentials.NewChainCredentials(providers)
}

// assumesRole is true with a web identity's token, which goes to STS and to no
// metadata service, and where the user has asked for the machine's own role.
func assumesRole(getenv func(string) string) bool {
	asked, _ := strconv.ParseBool(getenv(instanceRole))
	return asked || getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != ""
}

// setting returns the first of the variables that is set, or else the key of the profile in AWS's config file.
func setting(key string, variables ...string) string {
	for _, name := range variables {
		if value := os.Getenv(name); value != "" {
			return value
		}
	}
	home, _ := os.UserHomeDir()
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")))
	if err != nil {
		return ""
	}
	profile := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	value := file.Section("profile " + profile).Key(key).String()
	if value == "" && profile == "default" {
		return file.Section(profile).Key(key).String()
	}
	return value
}
