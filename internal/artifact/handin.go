package artifact

import (
	"context"
	"io"

	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
)

// HandedIn is File for what a host gets by its own means and sends to the controller. send may be called again
// after an *origin.Error that can pass.
func (f *Fetcher) HandedIn(ctx context.Context, use Use, r FileRequest, send func(context.Context, io.Writer) (web.Info, error)) (store.Entry, error) {
	return f.Resolve(ctx, use, r.Ref(), "handed in"+r.details(), func(ctx context.Context, s *store.Store, pin string) (store.Entry, error) {
		if entry, found, err := f.storedFile(s, r, pin); found || err != nil {
			return entry, err
		}
		in, err := f.newIntake(s, use, r.Ref().Reference)
		if err != nil {
			return store.Entry{}, err
		}
		defer in.Close()
		in.sums = newSums(r.Checksum)
		var info web.Info
		err = f.options.Patience.Try(ctx, func() (err error) {
			if err = in.Restart(0); err == nil {
				info, err = send(ctx, in)
			}
			return err
		})
		if err != nil {
			return store.Entry{}, err
		}
		entry, err := r.verified(in, info, pin)
		if err == nil {
			err = in.Commit()
		}
		if err != nil {
			return store.Entry{}, err
		}
		// Without a Source, no server's word on a tag or a date confirms it.
		entry.Asker, entry.Private = r.asker(s, r.URL), use.private(entry.Ref)
		return entry, s.Add(entry)
	})
}
