package fileformat

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPanicInParallelWorkIsAnError(t *testing.T) {
	err := Parallel(50, func(i int) error {
		if i == 7 {
			panic("broken")
		}
		return nil
	})
	if !strings.Contains(fmt.Sprint(err), "internal error: broken (a bug in chert, at storage/internal/fileformat.TestAPanic") {
		t.Errorf("got %v", err)
	}
}
