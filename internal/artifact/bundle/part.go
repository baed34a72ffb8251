package bundle

import (
	"context"
	"fmt"
	"io"
	"os"

	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/sbom"
	"muster/internal/artifact/signature"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// Part is one archive.
type Part struct {
	*store.Store
	// Lock lists all that a deploy gets, also what the part leaves to its base.
	Lock      *lockfile.Lock
	Signature signature.Verdict
	// contents is the fingerprint of Lock.
	contents string
}

// OpenPart checks an archive's signature and reads its lock file, but no artifact. The caller closes it.
func OpenPart(path string, trust signature.Trust) (*Part, error) {
	p := new(Part)
	var err error
	p.Store, err = store.OpenArchive(path, func(index, signed []byte) (err error) {
		p.Signature, err = trust.Check(index, signed)
		return err
	})
	if err != nil {
		return nil, err
	}
	if p.Lock, err = p.readLock(); err != nil {
		p.Close()
		return nil, err
	}
	p.contents = fingerprint(p.Lock)
	return p, nil
}

// readLock lists the entries of format 1, which has no lock file.
func (p *Part) readLock() (*lockfile.Lock, error) {
	text, err := p.Attachment(lockfile.DefaultName)
	if err != nil {
		return nil, damaged(p.Path(), fmt.Errorf("%s: %w", lockfile.DefaultName, err))
	} else if text != nil {
		return lockfile.Parse(&diag.Source{Path: p.Path(), Text: string(text)})
	}
	lock := lockfile.New(p.Path())
	lock.First = true
	entries, err := p.Entries()
	for _, e := range entries {
		lock.Set(lockfile.Entry{Ref: e.Ref, Digest: e.Digest, About: e.About})
	}
	return lock, err
}

func damaged(path string, err error) error {
	return diag.Errorf(diag.Pos{}, "The bundle %s is damaged:\n%w", path, err).WithHelp("Copy it again, or make a new one with `muster bundle create`.")
}

// Verify reads all that the part holds. A signed one may hold nothing that its signature does not cover.
func (p *Part) Verify() error { return p.verify(p.Signature.Key != "") }

func (p *Part) verify(signed bool) error {
	strays, err := p.VerifyArchive()
	if err == nil && signed && len(strays) > 0 {
		err = fmt.Errorf("its member %q is not in its index, so no signature covers that", strays[0])
	}
	if err != nil {
		return damaged(p.Path(), err)
	}
	return nil
}

// WarnUnverified warns if the part is signed and nothing says by whom it should be.
func (p *Part) WarnUnverified(warn func(diag.Warning)) {
	if p.Signature.Key != "" && !p.Signature.Trusted {
		warn(diag.Warning{Msg: fmt.Sprintf("The signature of %s is not verified, since no key is trusted. Give the signer's public key with --trusted-key.", p.Path())})
	}
}

// SBOM returns the part's list of contents in CycloneDX. For format 1, which has none, it makes one.
func (p *Part) SBOM() ([]byte, error) {
	text, err := p.Attachment(sbomName)
	if err != nil {
		return nil, damaged(p.Path(), fmt.Errorf("%s: %w", sbomName, err))
	} else if text == nil {
		return sbom.Of(p.Lock)
	}
	return text, nil
}

// Sign verifies the part and replaces its file with one that has the key's signature, in place of any other.
func (p *Part) Sign(ctx context.Context, key *signature.Key) error {
	if err := p.verify(true); err != nil {
		return err
	}
	info, err := os.Stat(p.Path())
	if err != nil {
		return err
	}
	return write(ctx, p.Path(), info.Mode().Perm(), func(w io.Writer) error { return p.Repack(w, key.Sign) })
}
