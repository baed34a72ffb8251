name: muster
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: The muster authors
license: Apache-2.0 AND GPL-3.0-or-later
description: |
  Runs Ansible playbooks, unchanged and fast
  A playbook of native modules needs neither Python nor Ansible, on either side.
suggests: [ansible-core]
overrides:
  deb:
    depends: [openssh-client]
  rpm:
    depends: [openssh-clients]
# Each file is named by its own folder, so that the package claims none of the system's.
contents:
  - {src: "${TREE}/bin/*", dst: /usr/bin/, expand: true}
  - {src: "${TREE}/share/man/man1/*", dst: /usr/share/man/man1/, expand: true}
  - {src: "${TREE}/share/bash-completion/completions/*", dst: /usr/share/bash-completion/completions/, expand: true}
  - {src: "${TREE}/share/fish/vendor_completions.d/*", dst: /usr/share/fish/vendor_completions.d/, expand: true}
  - {src: "${TREE}/share/zsh/site-functions/*", dst: /usr/share/zsh/site-functions/, expand: true, packager: rpm}
  - {src: "${TREE}/share/zsh/site-functions/*", dst: /usr/share/zsh/vendor-completions/, expand: true, packager: deb}
  - {src: "${TREE}/share/doc/muster", dst: /usr/share/doc/muster, expand: true, type: tree}
  - {src: "${TREE}/lib/muster", dst: /usr/lib/muster, expand: true, type: tree}
