//go:build integration

package airgap

import "testing"

func TestZypperTakesAPackageByItsURLFromABundle(t *testing.T) {
	t.Parallel()
	s := newShop(t, "rpms.sh", "1:zypper")
	address := s.url + "/" + s.fleet.Sh(t, "h1", "cd /srv/www && ls base/ink*")
	s.tasks("rpm_key: {key: '"+s.url+"/key.asc'}", "community.general.zypper: {name: '"+address+"'}")
	s.on("lock").want(0)
	s.muster("bundle", "create").want(0)
	s.setGone(true)
	s.elsewhere().play("--bundle=muster-bundle.tar").wantChanged(true)
	s.wantOn("h1", rpmsQuery, "ink=1:1.0-1")
}
