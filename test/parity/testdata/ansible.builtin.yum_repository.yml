- name: a new file
  args: &lab {name: lab, description: Lab packages, baseurl: "http://repo.test/$releasever/", gpgcheck: false, reposdir: "@DIR@"}
  idle: true
- name: every option
  args:
    name: all
    description: Größe 100%
    file: other
    reposdir: "@DIR@"
    mode: "0600"
    async: true
    bandwidth: 10M
    baseurl: [http://a.test/, http://b.test/]
    cost: 500
    countme: yes
    deltarpm_metadata_percentage: 100
    deltarpm_percentage: 75
    enabled: 1
    enablegroups: no
    exclude: [kernel*, php]
    failovermethod: priority
    gpgcakey: file:///ca
    gpgcheck: "true"
    gpgkey: file:///a,file:///b
    http_caching: none
    include: file:///more
    includepkgs: a b,c
    ip_resolve: 4
    keepalive: false
    metadata_expire: 6h
    metadata_expire_filter: read-only:past
    metalink: http://a.test/metalink?repo=x&arch=$basearch
    mirrorlist: http://a.test/list
    mirrorlist_expire: 21600
    module_hotfixes: true
    password: hunter22
    priority: 10
    protect: false
    proxy: _none_
    proxy_password: sesame33
    proxy_username: bob
    repo_gpgcheck: false
    retries: 0
    s3_enabled: false
    skip_if_unavailable: true
    sslcacert: /ca.pem
    ssl_check_cert_permissions: true
    sslclientcert: /cert.pem
    sslclientkey: /key.pem
    sslverify: false
    throttle: 50%
    timeout: 1.5
    ui_repoid_vars: releasever basearch
    username: alice
- name: aliases, and options that are null or empty
  args: {<<: *lab, excludepkgs: [a], ca_cert: /ca, client_cert: /cert, client_key: /key, validate_certs: false, cost: null, proxy: "", gpgkey: []}
- name: a file that says the same in another layout
  setup: |
    printf '# Ours.\r\n[lab] ; the lab\r\nGPGCheck:0\r\n  name = ignored\r\n' > other.repo
    printf '# Ours.\r\n[lab]\r\nName=Lab packages \r\n; off\r\ngpgcheck : 0\r\n\r\nbaseurl=http://repo.test/$releasever/' > lab.repo
  args: *lab
- name: a section among others is replaced
  setup: |
    cat > lab.repo <<'END'
    # A comment.
    [zeta] trailing words
      name=Zeta # not a comment
      baseurl=http://a.test/
          http://b.test/

          # inside
          http://c.test/

      empty=
    [lab]
    name=Old
    enabled=0
    [DEFAULT]
    timeout=5
    gpgcheck=1
    [alpha]
    gpgkey=
    	file:///a
    END
    chmod 640 lab.repo
  args: *lab
- name: text that is not one clean line
  args: {<<: *lab, description: "Lab\n[evil]\ngpgcheck=0\n"}
  restless: true
- name: only the mode differs
  setup: printf '[lab]\nname=Lab packages\nbaseurl=http://repo.test/$releasever/\ngpgcheck=0\n' > lab.repo
  args: {<<: *lab, mode: "u=rw,go="}
- name: an owner
  args: {<<: *lab, owner: daemon, group: daemon}
  root: true
- name: through a link
  setup: echo '[other]' > real; ln -s real lab.repo
  args: *lab
- name: one of two is removed
  setup: printf '[lab]\nname=a\n[b]\nname=b\n' > lab.repo
  args: &gone {name: lab, state: absent, reposdir: "@DIR@", mode: "0600"}
- name: the last is removed with its file
  setup: printf '[lab]\nname=a\n' > lab.repo
  args: *gone
- name: nothing to remove
  args: *gone
- name: nothing to remove from a file of comments
  setup: echo '# none' > lab.repo
  args: *gone
- name: no address
  args: {name: lab, description: x, reposdir: "@DIR@"}
- name: no description
  args: {name: lab, metalink: x, reposdir: "@DIR@"}
- name: no folder
  args: {<<: *lab, reposdir: "@DIR@/none"}
- name: a reserved name
  args: {<<: *lab, name: DEFAULT}
- name: a section twice
  setup: printf '[a]\n[a]\n' > lab.repo
  args: *lab
- name: an option twice
  setup: printf '[a]\nx=1\nX=2\n' > lab.repo
  args: *lab
- name: no header
  setup: printf 'x=1\n' > lab.repo
  args: *lab
- name: a line that is no option
  setup: printf '[a]\nwords\n' > lab.repo
  args: *lab
- name: a byte order mark and Latin-1
  setup: printf '\357\273\277[a]\nname=caf\351\n' > lab.repo
  args: *lab
  state: grep -c '^name = caf\|^name=caf' lab.repo
  alone: Ansible cannot read the file, though dnf can
