- name: install
  system: true
  # A repository in which app 1 and 2 need lib and provide the virtual package tool.
  setup: &repository |
    if [ ! -e /srv/repo/Packages ]; then
      mkdir -p /srv/repo; cd /srv/repo
      build() {
        mkdir -p p/DEBIAN p/etc; rm -f p/etc/*; echo "$2" >"p/etc/$1.conf"; echo "/etc/$1.conf" >p/DEBIAN/conffiles
        printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: M <m@example.test>\nDescription: d\n%b' "$@" >p/DEBIAN/control
        dpkg-deb -Znone -b p "$1_$2.deb" >/dev/null
        cat p/DEBIAN/control; printf 'Filename: ./%s\nSize: %s\nSHA256: %.64s\n\n' "$1_$2.deb" "$(wc -c <"$1_$2.deb")" "$(sha256sum <"$1_$2.deb")"
      }
      { build t-lib 1 ''; for v in 1 2; do build t-app $v 'Depends: t-lib\nProvides: t-tool\n'; done; } >Packages
      echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/quick
      echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list; apt-get update -qq
    fi
    apt-get purge -qqy t-app t-lib
  args: {name: t-app, update_cache: true, cache_valid_time: 3600, policy_rc_d: 101}
  state: &show dpkg-query -W -f '${Package} ${Version} ${Status}\n' 't-*' 2>/dev/null || true; apt-mark showauto | grep ^t- || true
- {name: version, in_turn: true, system: true, setup: *repository, args: {name: t-app=1*}, state: *show}
- {name: virtual, in_turn: true, system: true, setup: *repository, args: {name: t-tool}, state: *show}
- {name: wildcard, in_turn: true, system: true, setup: *repository, args: {name: "t-l*"}, state: *show}
- {name: unknown, system: true, args: {name: t-a.p}}
- {name: unknown version, system: true, args: {name: t-app=9}}
- {name: file, system: true, setup: *repository, args: {deb: /srv/repo/t-app_2.deb}, state: *show, ignore: [stdout, stderr, diff]}
- name: latest
  system: true
  setup: &old apt-get install -qqy --allow-downgrades t-app=1; apt-mark auto t-lib
  args: {name: [t-app, t-lib], state: latest}
  state: *show
- {name: at least, system: true, setup: *old, args: {name: t-app>=2}, state: *show}
- {name: upgrade, system: true, setup: *old, args: {upgrade: dist}, state: *show}
- {name: remove, system: true, setup: *old, args: {name: [t-app, t-none], state: absent, autoremove: true, purge: true}, state: *show}
- {name: autoremove, system: true, setup: apt-get install -qqy t-lib; apt-mark auto t-lib, args: {autoremove: true}, state: *show}
