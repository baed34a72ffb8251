- shell: |
    set -e
    cd /srv/rpm
    printf '%s\n' 'Name: ink' 'Version: {{ item.version }}' 'Release: 1' 'Summary: ink' 'License: MIT' '%description' ink '%files' >spec
    rpmbuild --quiet -bb --target noarch --define '_rpmdir /srv/rpm/main' spec
    createrepo_c -q main
    {{ item.after }}
- dnf: {name: ink, state: latest}
  register: upgrade
  failed_when: "'Installed: ink-' ~ item.version ~ '-1.noarch' not in upgrade.results"
