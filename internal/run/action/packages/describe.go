package packages

import (
	"fmt"

	"muster/internal/artifact/store"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/rpm"
)

// describe completes the line of a file that has been recorded. dnf asks by a file's name, which need not say what is in it.
func (d *Depot) describe(e store.Entry, r depot.Request) error {
	listed, _ := d.Pins.Lock.Find(e.Ref)
	listed.Insecure = listed.Insecure || r.Insecure
	if d.Manager == "dnf" && e.Kind == store.Package && listed.About.Name == "" {
		s, err := d.Fetcher.Store()
		if err != nil {
			return err
		}
		content, _, err := s.Open(e.Digest)
		if err != nil {
			return err
		}
		defer content.Close()
		p, err := rpm.ReadHeader(content)
		if err != nil {
			return fmt.Errorf("it is not an rpm package: %w", err)
		}
		listed.About.Name, listed.About.Version, listed.About.Arch = p.Name, p.EVR.String(), p.Arch
	}
	d.Pins.Lock.Set(listed)
	return nil
}
