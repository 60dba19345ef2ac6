//go:build !linux

package table

import "errors"

func fromUlimit() (uint64, error) { return 0, errors.ErrUnsupported }
