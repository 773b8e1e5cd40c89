package cli

import (
	"errors"
	"io"
	"os"
)

// maxSettingsFile is far more than any configuration file.
const maxSettingsFile = 4 << 20

// readSettings reads a small file that a flag names.
func readSettings(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSettingsFile+1))
	if err == nil && len(data) > maxSettingsFile {
		err = errors.New(name + ": larger than the limit of 4 MiB for a configuration file")
	}
	return data, err
}
