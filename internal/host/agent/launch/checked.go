package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/smallfile"
)

// checkedFile lies beside a cached agent. It holds the last sum that was taken there, and when that stops counting.
const checkedFile = "checked"

// OpenCached is OpenFile for the running agent in its private folder. Reading it whole would be much of the
// agent's work in a short run, so its sum is taken anew only after a write, a boot or an hour.
func OpenCached(path, build string) *File {
	return openFile(path, build, func(file *os.File) (uint32, error) {
		return recallSum(file, strings.TrimSpace(smallfile.Text("/proc/sys/kernel/random/boot_id")), time.Now())
	})
}

// recallSum needs the boot, since a crash can lose a file's content and keep its times.
func recallSum(file *os.File, boot string, now time.Time) (uint32, error) {
	version, settled := smallfile.VersionAt(file.Name(), now)
	if !settled || boot == "" {
		return takeSum(file)
	}
	path := filepath.Join(filepath.Dir(file.Name()), checkedFile)
	key := fmt.Sprintln("muster-checked 1", boot, now.Unix()/3600, version)
	if kept, ok := strings.CutPrefix(smallfile.Text(path), key); ok && strings.HasSuffix(kept, "\n") {
		if sum, err := strconv.ParseUint(strings.TrimSpace(kept), 10, 32); err == nil {
			return uint32(sum), nil
		}
	}
	sum, err := takeSum(file)
	if err == nil {
		_ = os.WriteFile(path, fmt.Appendf(nil, "%s%d\n", key, sum), 0o600) // on a full disk, each start takes the sum
	}
	return sum, err
}
