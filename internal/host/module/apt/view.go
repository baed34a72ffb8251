package apt

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/base/atomicfile"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/fileops"
)

// view is a set of sources and their lists, apart from the host's own. apt itself verifies them, with the host's keys.
type view struct {
	folder *depot.Folder
	// usable and failed are the sources with and without a list, and trouble is what apt said of the latter.
	usable, failed []repo
	trouble        string
	// narrowed says that the tools see only the packages that the lock lists. addresses has their URLs, by digest.
	narrowed  bool
	addresses map[string]string
	// hostsOwn makes it show the host's sources and lists as they are.
	hostsOwn bool
}

// The hooks of `apt-get update` are about the host's own lists, and some reach out to a network.
const noHooks = "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n#clear APT::Update::Post-Invoke-Stats;\n"

func (v *view) path(name ...string) string {
	return filepath.Join(append([]string{v.folder.Path}, name...)...)
}

func (v *view) optionsFor(lists string) []string {
	return []string{
		"Dir::Etc::sourcelist=" + v.path("sources.list"), "Dir::Etc::sourceparts=" + v.path("none"), "Dir::State::lists=" + v.path(lists),
		"Dir::Cache::pkgcache=" + v.path(lists+".bin"), "Dir::Cache::srcpkgcache=" + v.path(lists+"-sources.bin"),
	}
}

func (v *view) options() []string {
	if v.hostsOwn {
		return []string{"Dir::Cache::pkgcache=" + v.path("own.bin"), "Dir::Cache::srcpkgcache="}
	} else if v.narrowed {
		return append(v.optionsFor("narrowed"), "Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache=")
	}
	return v.optionsFor("verified")
}

// refresh has apt fetch and verify the lists of some sources.
func (v *view) refresh(ctx context.Context, s *supply, repos []repo, listing depot.Listing) (out module.Outcome, err error) {
	if err := v.writeSources(repos); err != nil {
		return out, err
	}
	// Every host has to ask for the same files, whatever its own taste.
	options := append(v.optionsFor("verified"), "Acquire::By-Hash=yes", "Acquire::PDiffs=false", "Acquire::GzipIndexes=false",
		"Acquire::IndexTargets::deb::Packages::KeepCompressed=false", "APT::Get::List-Cleanup=true", "pkgCacheFile::Generate=false")
	options = append(options, module.When(s.surveys, "Acquire::Retries=0")...)
	if out, err = s.runWith(ctx, options, "apt-get", "-c", v.path("apt.conf"), "update", "-q"); err != nil {
		return out, err
	}
	// With nothing to read, apt names the files at once.
	options = append(v.optionsFor("none"), "Dir::State::status="+os.DevNull, "Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache=")
	targets, err := succeeded(s.runWith(ctx, options, "apt-get", "indextargets", "--no-release-info", "--format", "$(SOURCESENTRY)\t$(FILENAME)"))
	if err != nil {
		return out, err
	}
	v.sort(repos, targets.Stdout, out)
	if !s.terms.Strict() {
		return out, nil
	}
	return out, v.narrow(listing.Packages)
}

func (v *view) writeSources(repos []repo) error {
	if err := depot.MakeFolders(v.path("verified"), v.path("verified", "partial"), v.path("none")); err != nil {
		return err
	}
	var list strings.Builder
	for _, r := range repos {
		r = r.with("target=Packages,Sources")
		if r.recorded {
			// The lock says which index counts, however long the bundle has travelled and whatever the host's clock says.
			r = r.with("check-date=no", "check-valid-until=no")
		}
		if r.key != "" {
			path := v.path(fmt.Sprintf("%x.asc", sha256.Sum256([]byte(r.key))))
			if err := atomicfile.Write(path, []byte(r.key), atomicfile.Options{Mode: 0o644}); err != nil {
				return err
			}
			r = r.with("signed-by=" + path)
		}
		if path, ok := strings.CutPrefix(r.uri, "copy:"); ok {
			r.uri = "file:" + path // apt needs that protocol for itself
		}
		list.WriteString(r.String() + "\n")
	}
	// An address may hold a login.
	return errors.Join(os.WriteFile(v.path("sources.list"), []byte(list.String()), 0o600), os.WriteFile(v.path("apt.conf"), []byte(noHooks), 0o600))
}

// sort finds the sources that have no list. targets has a line's number in the source list, and a file for it.
func (v *view) sort(repos []repo, targets string, update module.Outcome) {
	listed := map[string]bool{}
	for line := range strings.Lines(targets) {
		entry, file, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if matches, _ := filepath.Glob(v.path("verified", filepath.Base(file)+"*")); matches != nil {
			listed[entry[strings.LastIndexByte(entry, ':')+1:]] = true
		}
	}
	v.usable, v.failed, v.trouble = nil, nil, errorsOf(update.Stderr)
	for i, r := range repos {
		if listed[strconv.Itoa(i+1)] {
			v.usable = append(v.usable, r)
		} else if update.RC != 0 || strings.Contains(update.Stderr, "Failed to fetch") {
			v.failed = append(v.failed, r)
		}
	}
}

// narrow makes lists that hold only the locked packages, so that apt's choices are among those.
func (v *view) narrow(packages []depot.Listed) error {
	locked := map[depot.Package]bool{}
	v.narrowed, v.addresses = true, map[string]string{}
	for _, p := range packages {
		if locked[p.Package] = true; !strings.HasPrefix(p.URL, depot.HiddenPrefix) {
			v.addresses[p.Digest] = p.URL
		}
	}
	err := errors.Join(os.RemoveAll(v.path("narrowed")), depot.MakeFolders(v.path("narrowed"), v.path("narrowed", "partial")))
	for _, list := range v.lists() {
		if from, to := v.path("verified", list.Name()), v.path("narrowed", list.Name()); strings.HasSuffix(from, "_Packages") {
			err = errors.Join(err, keepLocked(from, to, locked))
		} else {
			err = errors.Join(err, os.Link(from, to))
		}
	}
	return err
}

func (v *view) lists() (files []os.FileInfo) {
	entries, _ := os.ReadDir(v.path("verified")) // apt has just written there
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && entry.Name() != "lock" {
			files = append(files, info)
		}
	}
	return files
}

func keepLocked(from, to string, locked map[depot.Package]bool) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	var kept, paragraph bytes.Buffer
	for lines := bufio.NewReaderSize(file, 1<<20); err == nil; {
		var line []byte
		if line, err = lines.ReadBytes('\n'); len(bytes.TrimSpace(line)) > 0 {
			if paragraph.Write(line); err == nil {
				continue
			}
		}
		s := stanza(paragraph.String())
		if locked[depot.Package{Name: s.field("Package"), Version: s.version(), Arch: s.field("Architecture")}] {
			kept.WriteString(strings.TrimRight(string(s), "\r\n") + "\n\n")
		}
		paragraph.Reset()
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return os.WriteFile(to, kept.Bytes(), 0o644)
}

// publish makes the verified lists the host's own, for the commands and the Python modules of later tasks.
func (v *view) publish() error {
	lock, err := os.OpenFile(listsDir+"/lock", os.O_RDWR|os.O_CREATE, 0o640)
	if err == nil {
		defer lock.Close()
		err = unix.FcntlFlock(lock.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err != nil {
		return fmt.Errorf("Unable to lock directory %s/: %s", listsDir, fileops.OSError(err))
	}
	for _, list := range v.lists() {
		path := filepath.Join(listsDir, list.Name())
		if old, err := os.Stat(path); err == nil && old.Size() == list.Size() && old.ModTime().Equal(list.ModTime()) {
			continue
		}
		content, err := os.Open(v.path("verified", list.Name()))
		if err != nil {
			return err
		}
		err = atomicfile.Fill(path, atomicfile.Options{Mode: 0o644}, func(draft *os.File) error {
			_, err := io.Copy(draft, content)
			return err
		})
		if err := errors.Join(err, content.Close(), os.Chtimes(path, list.ModTime(), list.ModTime())); err != nil {
			return err
		}
		_ = os.Chtimes(updateStamp, time.Now(), time.Now()) // only some systems have it
	}
	return nil
}
