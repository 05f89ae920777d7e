package settings

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"github.com/chert-sql/chert/internal/calendar"
)

func boolean(text string) (bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("expected true or false")
	}
	return value, nil
}

// either reads one of two words, as false and as true.
func either(no, yes string) func(string) (bool, error) {
	return func(text string) (bool, error) {
		if !strings.EqualFold(text, no) && !strings.EqualFold(text, yes) {
			return false, fmt.Errorf("expected %s or %s", no, yes)
		}
		return strings.EqualFold(text, yes), nil
	}
}

func between(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		value, err := strconv.Atoi(text)
		if err != nil || value < low || value > high {
			return 0, fmt.Errorf("expected a whole number from %d to %d", low, high)
		}
		return value, nil
	}
}

// ParseSize reads a number of bytes such as 512m or 1GiB. Units are powers of 1024, as in Spark.
func ParseSize(text string) (int64, error) {
	value, err := units.RAMInBytes(text)
	if err != nil || value < 0 {
		return 0, errors.New("expected a size such as 512MiB or 2g")
	}
	return value, nil
}

// Auto is the value of a size setting that is left to chert.
const Auto = -2

func sizeOrAuto(text string) (int64, error) {
	if strings.EqualFold(text, "auto") {
		return Auto, nil
	}
	return ParseSize(text)
}

func timeZone(text string) (*time.Location, error) {
	if zone := calendar.FindZone(text); zone != nil {
		return zone, nil
	}
	return nil, errors.New("expected a time zone such as UTC, Europe/Paris or +05:30")
}

func verbatim(text string) (string, error) { return text, nil }

func commaList(text string) (items []string, _ error) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items, nil
}

// maxDuration keeps sums of times from overflowing.
const maxDuration = 365 * 24 * time.Hour

func durationFrom(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		value, err := time.ParseDuration(strings.Replace(strings.ToLower(text), "min", "m", 1))
		if err != nil || value < least || value > maxDuration {
			return 0, fmt.Errorf("expected a time with its unit, such as 500ms, 3s or 2min, from %v to a year", least)
		}
		return value, nil
	}
}

func realBetween(low, high float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || value < low || value > high {
			return 0, fmt.Errorf("expected a number from %.9g to %.9g", low, high)
		}
		return value, nil
	}
}

func mebibytes(text string) (int64, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "MiB"
	}
	size, err := ParseSize(text)
	if err == nil && size == 0 {
		return 0, errors.New("expected a size above 0")
	}
	return size, err
}
