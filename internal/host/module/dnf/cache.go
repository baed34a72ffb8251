package dnf

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"muster/internal/host/module/rpm/solv"
)

// cachedRepository is one whose cache dnf would use as it is.
type cachedRepository struct {
	repository
	*solv.Repository
	folder string
	// solvPrefix starts the paths of its .solv files, each of which is made for the index with that stamp.
	solvPrefix string
	stamp      [sha256.Size]byte
	index      []indexEntry
}

type indexEntry struct {
	Type     string `xml:"type,attr"`
	Location struct {
		Href string `xml:"href,attr"`
	} `xml:"location"`
}

var errStale = errors.New("dnf would look at the repository again")

func (t *task) openCache(r repository) (*cachedRepository, error) {
	root, baseURLs := "/var/cache/dnf", append(r.list("baseurl"), r.id)
	if t.five {
		root = "/var/cache/libdnf5"
	}
	root = cmp.Or(t.config.main["cachedir"], t.config.main["system_cachedir"], root)
	address := sha256.Sum256([]byte(cmp.Or(r.options["metalink"], r.options["mirrorlist"], baseURLs[0])))
	c := &cachedRepository{repository: r, folder: filepath.Join(root, fmt.Sprintf("%s-%x", r.id, address[:8])), solvPrefix: filepath.Join(root, r.id)}
	if t.five {
		c.solvPrefix = filepath.Join(c.folder, "solv", r.id)
	}
	text, err := os.ReadFile(filepath.Join(c.folder, "repodata/repomd.xml"))
	if err != nil {
		return nil, err
	}
	var index struct {
		Entries []indexEntry `xml:"data"`
	}
	if err := xml.Unmarshal(text, &index); err != nil {
		return nil, err
	}
	c.index, c.stamp = index.Entries, sha256.Sum256(append([]byte("H000"), text...))
	if !t.CacheOnly && (t.hasExpired(c) || isMarkedExpired(root, c)) {
		return nil, errStale
	}
	c.Repository, err = c.readSolv(t.memory.Offered, ".solv")
	return c, err
}

// hasExpired goes by the time of the list of packages, which dnf touches whenever it has checked the repository.
func (t *task) hasExpired(c *cachedRepository) bool {
	if t.supply != nil && t.supply.checked {
		return false
	}
	path, _ := c.find("primary")
	list, err := os.Stat(path)
	if err != nil {
		return true
	}
	file, err := os.Stat(c.file)
	if err != nil || file.ModTime().Unix() > list.ModTime().Unix() && t.config.main.flag("check_config_file_age", true) {
		return true
	}
	return time.Since(list.ModTime()).Seconds() >= seconds(cmp.Or(c.options["metadata_expire"], t.config.main["metadata_expire"], "48h"))
}

// seconds is 0 for what it cannot read.
func seconds(text string) float64 {
	if text == "never" || text == "-1" {
		return math.Inf(1)
	}
	number := strings.TrimRight(strings.ToLower(text), "smhd")
	n, _ := strconv.ParseFloat(number, 64)
	return n * map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[strings.ToLower(text)[len(number):]]
}

// isMarkedExpired finds the traces of `dnf clean expire-cache`.
func isMarkedExpired(root string, c *cachedRepository) bool {
	var expired []string
	if text, err := os.ReadFile(filepath.Join(root, "expired_repos.json")); err == nil && json.Unmarshal(text, &expired) != nil {
		return true
	}
	_, err := os.Stat(filepath.Join(c.folder, "attrs/expired"))
	return err == nil || slices.Contains(expired, c.id)
}

func (c *cachedRepository) readSolv(cache *solv.Cache, suffix string) (*solv.Repository, error) {
	file, err := os.Open(c.solvPrefix + suffix)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The stamp is in the header, or with older releases at the very end.
	var head, tail [128]byte
	size, _ := file.Seek(0, io.SeekEnd)
	_, _ = file.ReadAt(head[:], 0)
	_, _ = file.ReadAt(tail[:], max(0, size-int64(len(tail))))
	if !bytes.Contains(head[:], c.stamp[:]) && !bytes.Contains(tail[:], c.stamp[:]) {
		return nil, errStale
	}
	return cache.Read(file.Name())
}

// find returns the cached file of a kind of metadata, and whether the repository has that kind at all.
func (c *cachedRepository) find(kind string) (path string, offered bool) {
	for _, entry := range c.index {
		if entry.Type == kind || strings.HasPrefix(entry.Type, kind+"_") {
			candidate := filepath.Join(c.folder, "repodata", filepath.Base(entry.Location.Href))
			if _, err := os.Stat(candidate); err == nil {
				return candidate, true
			}
			offered = true
		}
	}
	return "", offered
}

// metadata returns nothing if the repository has none of that kind.
func (c *cachedRepository) metadata(kind string) ([]byte, error) {
	const limit = 256 << 20
	path, offered := c.find(kind)
	if !offered {
		return nil, nil
	}
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var content io.Reader = bytes.NewReader(packed)
	switch filepath.Ext(path) {
	case ".xml", ".yaml":
	case ".gz":
		content, err = gzip.NewReader(content)
	case ".bz2":
		content = bzip2.NewReader(content)
	case ".xz":
		content, err = xz.NewReader(content)
	case ".zst":
		content, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(content, limit))
	if len(text) == limit {
		return nil, errors.ErrUnsupported
	}
	return text, err
}
