- {module: ansible.builtin.copy, args: {src: "@DIR@/../upload", dest: &f "@DIR@/d/f.repo"}, takes: &all [backup, attributes, setype, selevel],
   state: rm -f ../upload; echo new >../upload} # the module takes away what its action has uploaded
- {module: ansible.builtin.copy, name: remote, args: {src: "@DIR@/src/f.repo", dest: *f, remote_src: true}, takes: *all}
- {module: ansible.builtin.copy, name: tree, args: {src: "@DIR@/src/", dest: "@DIR@/d", remote_src: true}, takes: [setype]}
- {module: ansible.builtin.assemble, args: {src: "@DIR@/src", dest: *f}, takes: *all, ignore: [backup_file]}
- {module: ansible.builtin.lineinfile, args: {path: *f, line: new, create: true}, takes: *all}
- {module: ansible.builtin.blockinfile, args: {path: *f, block: new, create: true}, takes: *all}
- {module: ansible.builtin.replace, args: {path: *f, regexp: old, replace: new}, takes: *all}
- {module: community.general.ini_file, args: {path: *f, section: s, option: k, value: new}, takes: *all}
- {module: ansible.builtin.get_url, args: {url: "@URL@/src/f.repo", dest: *f, force: true}, takes: *all, ignore: [src]}
- {module: ansible.builtin.uri, args: {url: "@URL@/src/f.repo", dest: *f, force: true}, takes: &attrs [attributes, setype, selevel], restless: true}
- {module: ansible.builtin.unarchive, args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true}, takes: *attrs, ignore: [cmd, msg],
   except: [with default parts]} # Ansible gives every member the default of dest
- {module: ansible.builtin.file, args: {path: *f, state: touch}, takes: *attrs, restless: true, ignore: [diff]}
- {module: ansible.builtin.file, name: folder, args: {path: "@DIR@/d/new/inner", state: directory}, takes: *attrs}
- {module: ansible.builtin.file, name: link, args: {path: "@DIR@/d/link", src: *f, state: link, force: true, follow: false}, takes: [setype]}
- {module: ansible.builtin.known_hosts, args: {path: *f, name: h, key: h ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHUNqlXxrRSPM1m8fYJ3kEY0Zq4mHCZEuH5b2Vh7uP1o},
   except: &widened [old under a default list]}
- {module: ansible.posix.authorized_key, args: {path: *f, user: root, key: ssh-ed25519 AAAA new, manage_dir: false}, except: [over a link]}
- {module: ansible.builtin.cron, args: {cron_file: *f, user: root, name: new, job: "true"}, ignore: [warnings], lab: true,
   except: [new under a default list]} # cron would ignore Ansible's file, which its group may write
- {module: ansible.posix.sysctl, args: {sysctl_file: *f, name: fs.nr_open, value: "1048576", reload: false}, except: *widened}
- {module: ansible.posix.mount, args: {fstab: *f, path: "@DIR@/d", src: tmpfs, fstype: tmpfs, state: present}, takes: [backup], ignore: [warnings],
   except: [new under a default list, new under a policy]} # its check mode makes the file
- {module: ansible.builtin.yum_repository, args: {reposdir: "@DIR@/d", file: f, name: new, description: d, baseurl: "file:///"},
   except: [new under a default list, new under a policy]} # muster asks the policy and the umask, where Ansible leaves both to the kernel
