package artifact

import (
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"muster/internal/artifact/store"
)

const progressInterval = 100 * time.Millisecond

// meter counts the bytes of one transfer, and reports on it now and then.
type meter struct {
	Transfer
	fetcher  *Fetcher
	total    *atomic.Int64
	reported time.Time
}

func (f *Fetcher) meter(use Use, name, host string, total *atomic.Int64) *meter {
	// A query may hold a token.
	name, _, _ = strings.Cut(use.shown(name), "?")
	if use.Hidden {
		name = "(hidden by no_log)"
	}
	return &meter{Transfer: Transfer{Name: name, Host: host}, fetcher: f, total: total}
}

func (m *meter) add(n int) {
	m.Done += int64(n)
	m.total.Add(int64(n))
	if now := time.Now(); now.Sub(m.reported) >= progressInterval {
		m.reported = now
		m.report()
	}
}

func (m *meter) report() {
	if observer := m.fetcher.options.Observer; observer != nil {
		observer.Progress(m.Transfer)
	}
}

func (m *meter) finish() {
	if !m.reported.IsZero() && !m.Finished {
		m.Finished = true
		m.report()
	}
}

// intake is a download on its way into the store.
type intake struct {
	*store.Writer
	meter *meter
	sums  sums
}

func (f *Fetcher) newIntake(s *store.Store, use Use, name string) (*intake, error) {
	w, err := s.NewWriter()
	return &intake{Writer: w, meter: f.meter(use, name, "", &f.fetched)}, err
}

func (in *intake) Write(p []byte) (int, error) {
	// Every host waits for the download, and hashing is most of its work.
	var hashing sync.WaitGroup
	defer hashing.Wait()
	for _, sum := range in.sums {
		hashing.Go(func() { sum.Write(p) })
	}
	n, err := in.Writer.Write(p)
	in.meter.add(n)
	return n, err
}

func (in *intake) Restart(total int64) error {
	for _, sum := range in.sums {
		sum.Reset()
	}
	in.meter.Done, in.meter.Total = 0, total
	return in.Reset()
}

func (in *intake) Close() {
	in.meter.finish()
	in.Writer.Close()
}

// Receive stores what fill writes, if anything, and counts it as fetched.
func (f *Fetcher) Receive(s *store.Store, use Use, name string, fill func(io.Writer) error) (store.Descriptor, error) {
	in, err := f.newIntake(s, use, name)
	if err != nil {
		return store.Descriptor{}, err
	}
	defer in.Close()
	if err := fill(in); err != nil || in.Size() == 0 {
		return store.Descriptor{}, err
	}
	return store.Descriptor{Digest: in.Digest(), Size: in.Size()}, in.Commit()
}

// Send opens verified content for use.Host, and counts what is read of it as sent. Its errors are *Error.
func (f *Fetcher) Send(use Use, e store.Entry, digest string) (io.ReadCloser, error) {
	s, err := f.Store()
	if err != nil {
		return nil, &Error{e.Ref, err}
	}
	content, size, err := s.Open(digest)
	if err != nil {
		return nil, &Error{e.Ref, err}
	}
	m := f.meter(use, partName(e, digest), use.Host, &f.sent)
	m.Total = size
	return &outflow{content, m}, nil
}

// partName tells the layers of an image apart.
func partName(e store.Entry, digest string) string {
	if e.Kind != store.Image {
		return e.Reference
	}
	return e.Reference + " " + strings.TrimPrefix(digest, "sha256:")[:12]
}

type outflow struct {
	content io.ReadCloser
	meter   *meter
}

func (o *outflow) Read(p []byte) (int, error) {
	n, err := o.content.Read(p)
	o.meter.add(n)
	return n, err
}

func (o *outflow) Close() error {
	o.meter.finish()
	return o.content.Close()
}
