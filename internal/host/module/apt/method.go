package apt

import (
	"bufio"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"muster/internal/host/module/depot"
	"muster/internal/host/module/fileops"
)

const parallelDownloads = 4

// method speaks apt's protocol for methods, which is described in its method.dbk.
type method struct {
	get      getter
	settings settings

	mu  sync.Mutex
	out io.Writer
}

func (m *method) serve(ctx context.Context, in io.Reader) {
	m.say("100 Capabilities", "Version", "1.2", "Pipeline", "true", "Send-Config", "true", "Send-URI-Encoded", "true")
	var downloads errgroup.Group
	downloads.SetLimit(parallelDownloads)
	var message strings.Builder
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		} else if line != "\n" {
			message.WriteString(line)
			continue
		}
		switch text := stanza(message.String()); {
		case strings.HasPrefix(string(text), "601 "):
			m.settings = parseSettings(string(text))
		case strings.HasPrefix(string(text), "600 "):
			downloads.Go(func() error {
				m.acquire(ctx, text)
				return nil
			})
		}
		message.Reset()
	}
	_ = downloads.Wait() // each has told apt how it went
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ")

// say sends a message with pairs of a field and its value.
func (m *method) say(status string, fields ...string) {
	var text strings.Builder
	text.WriteString(status + "\n")
	for i := 0; i < len(fields); i += 2 {
		text.WriteString(fields[i] + ": " + oneLine.Replace(fields[i+1]) + "\n")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	_, _ = io.WriteString(m.out, text.String()+"\n") // apt may have given up
}

func (m *method) acquire(ctx context.Context, message stanza) {
	uri, file := message.field("URI"), message.field("Filename")
	r := m.settings.request(uri, file, message.field("Expected-SHA256"))
	r.Index = message.field("Index-File") == "true"
	if since, err := http.ParseTime(message.field("Last-Modified")); err == nil {
		// apt downloads into partial/, below the list that it has.
		r.Since, r.Have = since, digestOf(ctx, path.Join(path.Dir(path.Dir(file)), path.Base(file)))
	}
	reply, err := m.get(ctx, r)
	if err != nil {
		m.say("400 URI Failure", "URI", uri, "Message", err.Error())
		return
	}
	defer reply.Close()
	fields := []string{"URI", uri, "Filename", file}
	if !reply.Modified.IsZero() {
		fields = append(fields, "Last-Modified", reply.Modified.UTC().Format(http.TimeFormat))
	}
	switch reply.Status {
	case http.StatusNotModified:
		m.say("201 URI Done", append(fields, "IMS-Hit", "true")...)
	case http.StatusOK:
		m.say("200 URI Start", "URI", uri, "Size", strconv.FormatInt(max(reply.Size, 0), 10))
		if sums, err := save(reply, file); err != nil {
			m.say("400 URI Failure", "URI", uri, "Message", err.Error())
		} else {
			m.say("201 URI Done", append(fields, sums...)...)
		}
	case http.StatusBadGateway:
		// Otherwise apt would take the source for one without signatures.
		m.say("400 URI Failure", "URI", uri, "Message", reply.Cause, "FailReason", "Timeout", "Transient-Failure", "true")
	default:
		m.say("400 URI Failure", "URI", uri, "Message", reply.Cause, "FailReason", "HttpError"+strconv.Itoa(reply.Status))
	}
}

func digestOf(ctx context.Context, name string) string {
	sum := sha256.New()
	if fileops.ReadInto(ctx, sum, name) != nil {
		return ""
	}
	return "sha256:" + fileops.Hex(sum)
}

// save returns the fields by which apt compares the file with its index.
func save(reply *depot.Reply, name string) (fields []string, err error) {
	os.Remove(name) // it may be a link into a repository
	file, err := os.Create(name)
	if err != nil {
		return nil, err
	}
	sums := map[string]hash.Hash{"MD5Sum": md5.New(), "SHA1": sha1.New(), "SHA256": sha256.New(), "SHA512": sha512.New()}
	writers := []io.Writer{file}
	for _, sum := range sums {
		writers = append(writers, sum)
	}
	size, err := io.Copy(io.MultiWriter(writers...), reply)
	if err := errors.Join(err, file.Chmod(0o644), file.Close(), os.Chtimes(name, reply.Modified, reply.Modified)); err != nil {
		return nil, err
	}
	for name, sum := range sums {
		fields = append(fields, name+"-Hash", fmt.Sprintf("%x", sum.Sum(nil)))
	}
	return append(fields, "Size", strconv.FormatInt(size, 10), "Checksum-FileSize-Hash", strconv.FormatInt(size, 10)), nil
}

// escapePath makes apt's older releases, which send an address as it is, ask as the newer ones do.
var escapePath = strings.NewReplacer("+", "%2b", "~", "%7e", " ", "%20")

// request describes what apt wants to save as file, which for a package is NAME_VERSION_ARCH.deb.
func (s settings) request(uri, file, sha256 string) depot.Request {
	uri = fetchedAs(uri)
	start := len(uri)
	if address, err := url.Parse(strings.ReplaceAll(uri, " ", "%20")); err == nil {
		start = strings.Index(uri, address.Host) + len(address.Host)
	}
	r := depot.Request{URL: uri[:start] + escapePath.Replace(uri[start:]), SHA256: sha256}
	r.Access = s.access(r.URL)
	if parts := strings.Split(strings.TrimSuffix(path.Base(file), path.Ext(file)), "_"); len(parts) == 3 && strings.HasSuffix(file, "deb") {
		version, _ := url.PathUnescape(parts[1])
		r.Package = depot.Package{Name: parts[0], Version: cmp.Or(version, parts[1]), Arch: parts[2]}
	}
	return r
}
