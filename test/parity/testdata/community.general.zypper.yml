- &case
  name: install, with a dependency and without what is recommended
  hosts: [zypper]
  state: rpm -qa | sort
  setup: . @DATA@/zypper.sh; start
  args: {name: [quill, blotter, '']}
- <<: *case
  name: with what is recommended, and more flags
  setup: . @DATA@/zypper.sh; start
  args: {pkg: blotter, state: installed, disable_recommends: false, replacefiles: true, auto_import_keys: true, force_resolution: true}
- <<: *case
  name: one package replaces another
  setup: . @DATA@/zypper.sh; start quill-1.0 ink-1.1
  args: {name: [-quill, eraser, ~ruler]}
  idle: true
- <<: *case
  name: a version is a downgrade
  setup: . @DATA@/zypper.sh; start ink-1.1
  args: {name: ink=1.0}
  idle: true
- <<: *case
  name: a version and release need no cache
  setup: . @DATA@/zypper.sh; uncached=1 start ink-1.0
  args: {name: ink=1.0-1}
  idle: true
- <<: *case
  name: a range takes its newest
  setup: . @DATA@/zypper.sh; start ink-1.0
  args: {name: 'ink>=1.0'}
- <<: *case
  name: a version with an epoch
  setup: . @DATA@/zypper.sh; start
  args: {name: 'ruler=1:3.0'}
- <<: *case
  name: latest
  setup: . @DATA@/zypper.sh; start quill-1.0 ink-1.0
  args: {name: [quill, ruler], state: latest}
  idle: true
- <<: *case
  name: latest of everything
  setup: . @DATA@/zypper.sh; start quill-1.0 ink-1.0
  args: {name: '*', state: latest}
  idle: true
- <<: *case
  name: a successor by another name
  setup: . @DATA@/zypper.sh; start chalk-1.0; define extra dir:/srv/rpm/extra 0; zypper -q refresh
  args: {name: '*', state: latest}
- <<: *case
  name: a repository that has no cache yet
  setup: . @DATA@/zypper.sh; start ink-1.1; define extra dir:/srv/rpm/extra 0
  args: &latest {name: ink, state: latest}
  idle: true
- <<: *case
  name: a server that was asked a moment ago
  setup: . @DATA@/zypper.sh; start_outdated @URL@/repository
  args: *latest
  idle: true
- <<: *case
  name: a server that was asked long ago
  setup: . @DATA@/zypper.sh; start_outdated @URL@/repository; touch -d '11 minutes ago' /var/cache/zypp/raw/main/repodata/repomd.xml
  args: *latest
  idle: true
- <<: *case
  name: a server that is always asked
  setup: . @DATA@/zypper.sh; start_outdated @URL@/repository; printf '[main]\nrepo.refresh.delay = 0\n' >/etc/zypp/zypp.conf
  args: *latest
- <<: *case
  name: a folder is always asked
  setup: . @DATA@/zypper.sh; start_outdated dir:@DIR@/repository
  args: *latest
- <<: *case
  name: an address that has changed
  setup: . @DATA@/zypper.sh; start_outdated @URL@/repository; define main @URL@/repository/./ 1
  args: *latest
- <<: *case
  name: update_cache
  setup: . @DATA@/zypper.sh; start_outdated @URL@/repository
  args: {name: ink, state: latest, refresh: true}
  unpredicted: true
- <<: *case
  name: dist-upgrade
  setup: . @DATA@/zypper.sh; start ink-1.0
  args: {name: '*', state: dist-upgrade, allow_vendor_change: true}
- <<: *case
  name: all patches
  setup: . @DATA@/zypper.sh; start quill-1.0 ink-1.0
  args: {name: '*', type: patch, state: latest}
- <<: *case
  name: a patch by its name
  setup: . @DATA@/zypper.sh; start quill-1.0 ink-1.0
  args: {name: LAB-1, type: patch}
- <<: *case
  name: a pattern that is installed
  setup: |
    . @DATA@/zypper.sh; uncached=1 start; own patterns-desk 'Provides: pattern() = desk' %description
    rpm -i /srv/rpm/patterns-desk/noarch/*.rpm
  args: {name: desk, type: pattern}
  idle: true
  alone: Debian's zypper is built without the patterns that SUSE's makes of packages
- <<: *case
  name: a file that is installed
  setup: . @DATA@/zypper.sh; start ink-1.0
  args: {name: /srv/rpm/main/ink-1.0-1.noarch.rpm}
- <<: *case
  name: a URL and a file
  setup: . @DATA@/zypper.sh; start; ln -s /srv/rpm/extra extra
  args: {name: ['@URL@/extra/ink-2.0-1.noarch.rpm', /srv/rpm/main/ruler-4.0-1.noarch.rpm], disable_gpg_check: true}
- <<: *case
  name: force, with words for zypper
  setup: . @DATA@/zypper.sh; start ink-1.1
  args: {name: ink, state: latest, force: true, oldpackage: true, extra_args: --from main, extra_args_precommand: ' --no-refresh  --no-cd'}
  restless: true
- <<: *case
  name: remove
  setup: . @DATA@/zypper.sh; start; zypper -qn install quill >/dev/null
  args: {name: [quill=1.10, ruler], state: removed, clean_deps: true}
- <<: *case
  name: nothing to remove
  setup: . @DATA@/zypper.sh; uncached=1 start ink-1.0
  args: {name: [ruler, INK, 'in*'], state: absent}
  idle: true
- <<: *case
  name: no such package
  setup: . @DATA@/zypper.sh; start
  args: {name: [ink, none]}
- <<: *case
  name: a dependency that nothing provides
  setup: . @DATA@/zypper.sh; start
  args: {name: broken}
- <<: *case
  name: a transaction that fails
  setup: . @DATA@/zypper.sh; start
  args: {name: faulty, simple_errors: true}
- <<: *case
  name: a script that fails
  setup: |
    . @DATA@/zypper.sh; uncached=1 start; own smear 'Provides: /bin/sh' %description %post 'exit 1'
  args: {name: smear, simple_errors: true}
- <<: *case
  name: a script that may fail
  setup: |
    . @DATA@/zypper.sh; uncached=1 start; own smear 'Provides: /bin/sh' %description %post 'exit 1'
  args: {name: smear, skip_post_errors: true}
- <<: *case
  name: another program holds the lock
  setup: . @DATA@/zypper.sh; uncached=1 start ink-1.0; echo 1 >/run/zypp.pid
  args: {name: ink, quiet: false}
- name: dist-upgrade of one package
  hosts: [zypper]
  args: {name: ink, state: dist-upgrade}
- name: a plus among what is to go
  hosts: [zypper]
  args: {name: +ink, state: absent}
- name: a file to remove
  hosts: [zypper]
  args: {name: ink.rpm, state: absent}
- name: a patch to remove
  hosts: [zypper]
  args: {name: LAB-1, type: patch, state: absent}
