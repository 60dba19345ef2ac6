package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

const credentialsAdvice = `set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, for example with: eval "$(aws configure export-credentials --format env)"`

// findCredentials asks no metadata service. It returns nil, for anonymous requests, if there are none.
func findCredentials() *credentials.Credentials {
	for _, source := range []*credentials.Credentials{
		credentials.NewEnvAWS(),
		// Without a file's name, minio also follows the config file's sign-ins.
		credentials.NewFileAWSCredentials(credentialsFile(), ""),
	} {
		if value, err := source.GetWithContext(nil); err == nil && value.AccessKeyID != "" && value.SecretAccessKey != "" {
			return source
		}
	}
	return nil
}

// unusedSetUp describes an attempt to sign in that gave no credentials, or is "" if there is no sign of one.
// It passes on no parser's error, which could quote a secret.
func unusedSetUp() string {
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
		if os.Getenv(name) != "" {
			return name + " is set without the other half of the key"
		}
	}
	for _, name := range []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"} {
		if os.Getenv(name) != "" {
			return "ccaflow does not sign in through " + name
		}
	}
	profile := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	for _, path := range []string{credentialsFile(), awsFile("AWS_CONFIG_FILE", "config")} {
		file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return path + " is unreadable or malformed"
		}
		keys := slices.Concat(file.Section(profile).KeyStrings(), file.Section("profile "+profile).KeyStrings())
		if i := slices.IndexFunc(keys, signsIn); i >= 0 {
			return fmt.Sprintf("ccaflow gets no credentials from %s of the profile %q in %s", keys[i], profile, path)
		}
	}
	if os.Getenv("AWS_PROFILE") != "" {
		return fmt.Sprintf("AWS_PROFILE is %q, for which %s has no keys", profile, credentialsFile())
	}
	return ""
}

// signsIn tells a profile's ways of signing in from its other settings, such as the region.
func signsIn(key string) bool {
	family, _, _ := strings.Cut(key, "_")
	return slices.Contains([]string{"aws", "sso", "role", "web", "credential", "login"}, family)
}

func credentialsFile() string { return awsFile("AWS_SHARED_CREDENTIALS_FILE", "credentials") }

func awsFile(variable, name string) string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(variable), filepath.Join(cmp.Or(home, os.DevNull), ".aws", name))
}
