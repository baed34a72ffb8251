package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

type mountFacts struct {
	Mount   string `key:"mount"`
	Device  string `key:"device"`
	FSType  string `key:"fstype"`
	Options string `key:"options"`
	Dump    int64  `key:"dump"`
	PassNo  int64  `key:"passno"`
	*usage
	UUID string `key:"uuid,omitempty"`
	Note string `key:"note,omitempty"`
}

type usage struct {
	SizeTotal      uint64 `key:"size_total"`
	SizeAvailable  uint64 `key:"size_available"`
	BlockSize      uint64 `key:"block_size"`
	BlockTotal     uint64 `key:"block_total"`
	BlockAvailable uint64 `key:"block_available"`
	BlockUsed      uint64 `key:"block_used"`
	InodeTotal     uint64 `key:"inode_total"`
	InodeAvailable uint64 `key:"inode_available"`
	InodeUsed      uint64 `key:"inode_used"`
}

// UnescapeMountField undoes the octal escapes of /proc/mounts and fstab.
func UnescapeMountField(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`, `\043`, "#", `\046`, "&").Replace(field)
}

func collectMounts(p *probe) {
	mounts := p.listMounts()
	// A dead network mount never answers, so each is asked on the side.
	answers := make([]chan *usage, len(mounts))
	for i, m := range mounts {
		answers[i] = make(chan *usage, 1)
		go func() { answers[i] <- usageOf(m.Mount) }()
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	uuids := p.diskLinks("uuid")
	for i := range mounts {
		m := &mounts[i]
		select {
		case m.usage = <-answers[i]:
		case <-ctx.Done():
			if len(answers[i]) == 0 {
				m.Note = "Could not get extra information due to timeout"
				p.host.Warn("Timeout exceeded when getting mount info for %s", m.Mount)
				continue
			}
			m.usage = <-answers[i]
		}
		if m.UUID = "N/A"; strings.HasPrefix(m.Device, "/dev/") {
			m.UUID = cmp.Or(cmp.Or(uuids[pypath.Base(fileops.Realpath(m.Device))]...), m.UUID)
		}
	}
	p.set("mounts", mounts)
}

// listMounts returns the mounts of devices and shares. Of several on one folder, the last is the one in sight.
func (p *probe) listMounts() []mountFacts {
	bound := map[string]bool{}
	for _, line := range lines(p.read("/proc/self/mountinfo")) {
		if f := strings.Fields(line); len(f) > 4 && f[3] != "/" {
			bound[f[4]] = true
		}
	}
	var mounts []mountFacts
	for _, line := range lines(p.read("/proc/mounts")) {
		f := strings.Fields(line)
		if len(f) < 6 || f[2] == "none" || f[0][0] != '/' && f[0][0] != '\\' && !strings.Contains(f[0], ":/") {
			continue
		}
		m := mountFacts{Mount: UnescapeMountField(f[1]), Device: UnescapeMountField(f[0]), FSType: f[2],
			Options: UnescapeMountField(f[3]), Dump: number(f[4]), PassNo: number(f[5])}
		if bound[f[1]] {
			m.Options += ",bind"
		}
		if i := slices.IndexFunc(mounts, func(other mountFacts) bool { return other.Mount == m.Mount }); i >= 0 {
			mounts[i] = m
		} else {
			mounts = append(mounts, m)
		}
	}
	return mounts
}
