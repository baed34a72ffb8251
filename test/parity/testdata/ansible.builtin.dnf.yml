# rpm-repository.sh has the packages, and the program `only`. On a host with dnf5, the cases go to that module.
- &case
  name: install with a dependency and a weak one
  hosts: [rpm, rpm8, dnf5]
  setup: only
  args: {name: ["quill-1.0, blotter", stamp]}
  state: rpm -qa | sort; cat /etc/dnf/modules.d/* 2>/dev/null || true
  unordered: [results]
  idle: true
- &old
  <<: *case
  name: installed, by each form of name
  setup: only ink-1.0 quill-1.0 ruler-3.0 chalk-1.0 smudge-1.0
  args: {name: [quill, quill.noarch, quill-1.0, quill-1.0-1, "ruler-1:3.0-1.noarch", pen, "quill >= 0.9", "pen < 2", "ch*"], state: installed}
- {<<: *old, name: installed by a file's path, args: {name: /usr/share/ink.txt}, idle: false}
- {<<: *old, name: latest, args: {name: [quill, blotter, chalk], state: latest, install_weak_deps: false}}
- {<<: *old, name: a higher version, args: {name: ["quill >= 1.5", ink-1.1]}}
- {<<: *old, name: a lower version is left, args: {name: ruler-4.0}, hosts: [rpm, rpm8]}
- {<<: *case, name: a downgrade, setup: only ink-1.1 quill-1.10, args: {name: quill-1.0, allow_downgrade: true}}
- {<<: *case, name: no downgrade, setup: only ink-1.1 quill-1.10, args: {name: quill-1.0}}
- {<<: *old, name: patterns, args: {name: ["qui*", "ink-1.*"], state: latest}}
- {<<: *old, name: update_only, args: {name: [quill, blotter], state: latest, update_only: true}}
- {<<: *old, name: everything, args: {name: "*", state: latest, enablerepo: "ext*,none", exclude: "smu*"}}
- {<<: *old, name: security, args: {name: "*", state: latest, security: true}}
- {<<: *old, name: bugfix, args: {name: [ink, quill], state: latest, bugfix: true}}
- {<<: *old, name: remove, args: {name: [ink, "ch*", stamp, ruler-4.0], state: absent, allowerasing: true}}
- {<<: *old, name: remove what another needs, args: {name: ink, state: absent}, ignore: [failures], idle: false}
- {<<: *old, name: remove by what it provides, args: {name: pen, state: removed}}
- {<<: *old, name: allowerasing, args: {name: eraser, allowerasing: true}}
- {<<: *case, name: update_cache, args: {update_cache: true}, idle: false}
- &asks
  <<: *old
  name: a broken upgrade is skipped
  args: {name: smudge, state: latest}
  idle: false
- {<<: *asks, name: autoremove, setup: only; dnf -qy install quill; rpm -e quill, args: {autoremove: true}}
- {<<: *asks, name: skip_broken, args: {name: [broken, ribbon], skip_broken: true}}
- {<<: *asks, name: download_only, args: {name: [blotter], download_only: true, download_dir: /tmp/root/got}, restless: true, state: ls /tmp/root/got 2>&1 || true}
- <<: *asks
  name: installroot
  setup: only; mkdir /tmp/root
  args: {name: quill, installroot: /tmp/root}
  state: rpm -qa; ls /tmp/root/usr/share 2>&1 || true
  ignore: [warnings] # that no package of the host gives its release
- {<<: *asks, name: a file, args: {name: [/srv/rpm/extra/ink-2.0-1.noarch.rpm, ribbon], disable_gpg_check: true}}
- {<<: *asks, name: an older file, args: {name: /srv/rpm/main/ruler-4.0-1.noarch.rpm, disable_gpg_check: true}, hosts: [rpm, rpm8]}
- {<<: *asks, name: a file with update_only, args: {name: [/srv/rpm/extra/ink-2.0-1.noarch.rpm, /srv/rpm/main/ribbon-1.0-1.noarch.rpm], disable_gpg_check: true, update_only: true, state: latest}}
- <<: *asks
  name: a URL
  setup: only; cp /srv/rpm/main/ink-1.1-1.noarch.rpm .
  args: {name: "@URL@/redirect/ink-1.1-1.noarch.rpm", disable_gpg_check: true}
  ignore: [results]

- {<<: *case, name: a group, args: {name: "@Writing Tools"}}
- {<<: *case, name: an environment, args: {name: "@office", state: latest}}
- {<<: *asks, name: a group whose packages are there, setup: only ribbon-1.0, args: {name: "@tying"}}
- {<<: *asks, name: upgrade a group, setup: only ink-1.0 quill-1.0; dnf -qy install @writing, args: {name: "@writing", state: latest}}
- {<<: *case, name: remove a group, setup: only; dnf -qy install @writing, args: {name: "@writing", state: absent}}
- {<<: *asks, name: remove a group that is not installed, args: {name: "@writing", state: absent}}
- &module {<<: *case, name: a module, hosts: [rpm, rpm8], args: {name: "@paint:1"}}
- {<<: *module, name: another stream's package is no upgrade, setup: only; dnf -qy install @paint:1, args: {name: paint, state: latest}}
- {<<: *module, name: another stream and profile, setup: only; dnf -qy install @paint:1, args: {name: "@paint:2/full", state: latest}}
- {<<: *module, name: remove a module, setup: only; dnf -qy install @paint:1, args: {name: "@paint:1", state: absent}}

- {<<: *asks, name: list installed, args: {list: installed}}
- {<<: *asks, name: list updates, args: {list: updates}}
- {<<: *asks, name: list a package, args: {list: pen}}
- {<<: *asks, name: list repositories, args: {list: repos, enablerepo: extra}}

- {<<: *asks, name: unknown packages, args: {name: [ribbon, nothing, quill-0.5, "pen<2"], state: latest}}
- {<<: *asks, name: an excluded package, args: {name: ribbon, exclude: ribbon}}
- {<<: *asks, name: no repository, args: {name: ribbon, disablerepo: "*"}}
- {<<: *asks, name: an unknown group, args: {name: "@nothing"}}
- {<<: *asks, name: a conflict, args: {name: [eraser]}}
- {<<: *asks, name: best, args: {name: smudge, state: latest, nobest: false}}
- {<<: *asks, name: a file that is not signed, args: {name: /srv/rpm/main/ribbon-1.0-1.noarch.rpm}}
- {<<: *asks, name: a scriptlet that fails, args: {name: faulty}, hosts: [rpm, rpm8]}
- <<: *asks
  name: a repository that is gone
  setup: printf '[main]\nreposdir=\n[gone]\nname=Gone\nbaseurl=file:///gone\nskip_if_unavailable=0\ngpgcheck=0\n' >dnf.conf
  args: {name: ribbon, conf_file: "@DIR@/dnf.conf"}
- {<<: *asks, name: names with spaces, args: {name: ink quill}}
