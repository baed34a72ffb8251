- name: install
  # A stand-in for pip, which has no index to reach here.
  setup: &pip |
    cat >pip <<'PIP'
    #!/bin/sh
    cd "${0%/*}"
    case $1 in
      list) cat installed 2>/dev/null || true ;;
      install) [ -e installed ] || { echo "$* $PIP_BREAK_SYSTEM_PACKAGES" >installed; echo Successfully installed; } ;;
      *) echo refused >&2; exit 2 ;;
    esac
    PIP
    chmod +x pip
  args: {name: "a>=1,b", executable: "@DIR@/pip", extra_args: --no-index, umask: "077", break_system_packages: true}
- {name: version, setup: *pip, args: {name: a, version: "1.0", executable: "@DIR@/pip", extra_args: -q}}
- {name: requirements, setup: *pip, args: {requirements: r.txt, executable: "@DIR@/pip", chdir: "@DIR@"}}
- {name: failure, setup: *pip, args: {name: a, state: absent, executable: "@DIR@/pip", extra_args: -q}}
- name: versions in check mode
  setup: &listing |
    echo My_Lib==1.0rc1 >installed
    cat >pip <<'PIP'
    #!/bin/sh
    cd "${0%/*}"
    case "$* $(cat installed)" in
      list*) cat installed ;;
      install*==1.0\ *rc1) echo My_Lib==1.0 >installed; echo Successfully installed ;;
      uninstall*rc1) : >installed; echo Successfully uninstalled ;;
    esac
    PIP
    chmod +x pip
  args: {name: "my.lib[x]<2,>=0.9", executable: "@DIR@/pip"}
- {name: another version in check mode, setup: *listing, args: {name: my-lib, version: "1.0", executable: "@DIR@/pip"}}
- {name: removal in check mode, setup: *listing, args: {name: my-lib, state: absent, executable: "@DIR@/pip"}}
- {name: nothing, setup: *pip, args: {name: [], executable: "@DIR@/pip"}}
