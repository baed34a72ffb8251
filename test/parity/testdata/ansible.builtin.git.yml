- name: clone
  system: true
  # main has two commits, the first tagged v1; side branches from it. Fixed dates give fixed hashes.
  setup: &origin |
    rm -rf /srv/clone /srv/a.tar
    [ -d /srv/origin ] && exit
    export GIT_AUTHOR_DATE='1 Jan 2020 00:00 +0000' GIT_COMMITTER_DATE='1 Jan 2020 00:00 +0000'
    git config --global user.name N; git config --global user.email n@example.test
    git init -qb main /srv/origin; cd /srv/origin
    echo 1 >f; git add f; git commit -qm 1; git tag -am v1 v1; git branch side
    echo 2 >f; git commit -qam 2
  args: {repo: /srv/origin, dest: /srv/clone, umask: "077"}
  state: &show |
    cd /srv/clone 2>/dev/null || exit 0
    git status -sb 2>&1 || true; git log --oneline; stat -c %a .; ls /srv
- {name: shallow tag, system: true, setup: *origin, args: {repo: /srv/origin, dest: /srv/clone, version: v1, depth: 1}, state: *show}
- {name: branch, system: true, setup: *origin, args: {repo: /srv/origin, dest: /srv/clone, version: side, single_branch: true}, state: *show}
- {name: bare, system: true, setup: *origin, args: {repo: /srv/origin, dest: /srv/clone, bare: true}, state: *show}
- {name: archive, system: true, setup: *origin, args: {repo: /srv/origin, dest: /srv/clone, archive: /srv/a.tar, archive_prefix: p/}, state: *show}
- {name: only ask, system: true, setup: *origin, args: {repo: /srv/origin, clone: false, version: v1}, restless: true}
- {name: no such version, system: true, setup: *origin, args: {repo: /srv/origin, dest: /srv/clone, version: nonsense}, ignore: [cmd]}
- name: catch up
  system: true
  setup: &behind rm -rf /srv/clone; git clone -q file:///srv/origin /srv/clone; git -C /srv/clone reset -q --hard v1
  args: {repo: /srv/origin, dest: /srv/clone}
  state: *show
- {name: switch, system: true, setup: rm -rf /srv/clone; git clone -q file:///srv/origin /srv/clone, args: {repo: /srv/origin, dest: /srv/clone, version: side}, state: *show}
- {name: no update, system: true, setup: *behind, args: {repo: /srv/origin, dest: /srv/clone, update: false}, state: *show}
- {name: local changes, system: true, setup: echo x >/srv/clone/f, args: {repo: /srv/origin, dest: /srv/clone}, state: *show}
