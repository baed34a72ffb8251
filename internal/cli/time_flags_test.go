package cli

import (
	"testing"
	"time"
)

func TestAMomentIsAnAgeOrADate(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m": "03-10 09:30:00", "7d": "03-03 11:00:00", "2026-03-01": "02-28 23:00:00", "2026-03-01 14:30": "03-01 13:30:00",
		"2026-03-01T14:30:05": "03-01 13:30:05", "2026-03-01T14:30:05.25Z": "03-01 14:30:05", "2026-03-01T14:30-02:00": "03-01 16:30:00",
		"2026-02-30": "", "-1h": "", "7": "", "": "",
	} {
		if at, err := parseMoment(text, now); (err != nil) != (want == "") || err == nil && at.UTC().Format("01-02 15:04:05") != want {
			t.Errorf("%q is %s, %v", text, at.UTC(), err)
		}
	}
}
