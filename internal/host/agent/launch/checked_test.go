package launch

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestASumIsTakenAgainWhenTheFileMayDiffer(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path, later := filepath.Join(t.TempDir(), "agent"), time.Now().Add(time.Hour)
	check(os.WriteFile(path, []byte("sound"), 0o600))
	// recalled reports whether the sum can be had from a file that cannot be read.
	recalled := func(boot string, now time.Time) bool {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		check(err)
		defer file.Close()
		sum, err := recallSum(file, boot, now)
		if err == nil && sum != crc32.ChecksumIEEE([]byte("sound")) {
			t.Errorf("the sum is %d", sum)
		}
		return err == nil
	}
	take := func(now time.Time) {
		file, err := os.Open(path)
		check(err)
		defer file.Close()
		_, err = recallSum(file, "first", now)
		check(err)
	}
	written, err := os.Stat(path)
	check(err)
	if take(written.ModTime()); recalled("first", written.ModTime()) {
		t.Error("a sum is kept while another write could get the same time")
	}
	if take(later); !recalled("first", later) {
		t.Error("the file is read at each start")
	}
	if recalled("second", later) || recalled("", later) || recalled("first", later.Add(time.Hour)) {
		t.Error("a sum outlasts its boot or its hour")
	}
	check(os.WriteFile(path, []byte("damaged"), 0o600))
	if check(os.Chtimes(path, time.Time{}, written.ModTime())); recalled("first", later) {
		t.Error("a sum outlasts a write")
	}
}
