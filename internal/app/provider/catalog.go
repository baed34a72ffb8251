package provider

import (
	"cmp"
	"context"

	"muster/internal/app"
	"muster/internal/app/catalog"
	"muster/internal/app/fleet"
	"muster/internal/app/spec"
	"muster/internal/session"
)

// withCatalog opens the provider's catalog, else the one that an application has recorded, else that of muster's settings.
func (p *musterProvider) withCatalog(ctx context.Context, recorded string, use func(*catalog.Catalog) error) error {
	_, err := p.withSession(ctx, session.Options{}, func(s *session.Session) error {
		return fleet.WithCatalog(s.Config, cmp.Or(p.catalog, recorded), use)
	})
	return err
}

func (p *musterProvider) index(ctx context.Context) (index *catalog.Index, err error) {
	err = p.withCatalog(ctx, "", func(c *catalog.Catalog) (err error) {
		index, err = c.Index(ctx)
		return err
	})
	return index, err
}

// manifest asks the catalog only for a revision that the artifact store lacks.
func (p *musterProvider) manifest(ctx context.Context, o app.Origin) (manifest *spec.Manifest, err error) {
	err = p.withCatalog(ctx, o.Catalog, func(c *catalog.Catalog) error {
		content, err := c.Content(ctx, o.Digest)
		if err == nil {
			manifest = content.Manifest
		}
		return err
	})
	return manifest, err
}
