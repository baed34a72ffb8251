- name: at boot
  system: true
  # Lab hosts share the kernel, so the module is one that counts as built in, and modprobe is never run.
  setup: &built-in |
    mkdir -p "/lib/modules/$(uname -r)" /etc/modprobe.d /etc/modules-load.d
    echo kernel/t_mod.ko >"/lib/modules/$(uname -r)/modules.builtin"
    ln -sf /bin/false /usr/local/bin/modprobe
    rm -f /etc/modprobe.d/t_* /etc/modules-load.d/t_*
    printf 'options t_mod n=1\noptions other n=1\n' >/etc/modprobe.d/t_old.conf
  args: {name: t_mod, params: n=2 m=3, persistent: present}
  state: &show grep -r '' /etc/modprobe.d /etc/modules-load.d | sort
- {name: not at boot, system: true, setup: *built-in, args: {name: t_mod, persistent: absent}, state: *show}
- {name: refused, system: true, setup: *built-in, args: {name: t_none}}
