package diagnose

import "errors"

// Declined reports whether an error of ReadLog says that the file is no log, rather than that reading it failed.
func Declined(err error) bool {
	return errors.Is(err, ErrEmpty) || errors.Is(err, ErrBinary) || errors.Is(err, ErrUnrecognised)
}
