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
    printf '#!/bin/sh\n[ "$1" != list ] || echo My_Lib==1.0rc1\n' >pip; chmod +x pip
  args: {name: "my.lib[x]>=0.9,<2", executable: "@DIR@/pip"}
- {name: another version in check mode, setup: *listing, args: {name: my-lib, version: "1.0", executable: "@DIR@/pip"}}
- {name: removal in check mode, setup: *listing, args: {name: my-lib, state: absent, executable: "@DIR@/pip"}}
- {name: nothing, setup: *pip, args: {name: [], executable: "@DIR@/pip"}}
