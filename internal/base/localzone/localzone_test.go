package localzone

import (
	"testing"
	"time"
)

// The answers are those of `date '+%Z %z'` with glibc, in July 2024.
func TestTZ(t *testing.T) {
	for tz, want := range map[string]string{
		"":                               "UTC +0000",
		"Asia/Tokyo":                     "JST +0900",
		":Europe/Berlin":                 "CEST +0200",
		"/usr/share/zoneinfo/Asia/Tokyo": "JST +0900",
		"UTC+3":                          "UTC -0300",
		"<+0530>-5:30":                   "+0530 +0530",
		"CET-1CEST,M3.5.0,M10.5.0/3":     "CEST +0200",
		"AEST-10AEDT,M10.1.0,M4.1.0/3":   "AEST +1000",
		"Nowhere/Land":                   "Nowhere +0000",
	} {
		zone := Of(func(name string) (string, bool) { return map[string]string{"TZ": tz}[name], name == "TZ" })
		if got := time.Unix(1720000000, 0).In(zone).Format("MST -0700"); got != want {
			t.Errorf("TZ=%s: got %s, want %s", tz, got, want)
		}
	}
}

func TestAnEndlessFileIsNoZone(t *testing.T) {
	if _, offset := time.Now().In(Of(func(string) (string, bool) { return "/dev/zero", true })).Zone(); offset != 0 {
		t.Errorf("got the offset %d", offset)
	}
}
