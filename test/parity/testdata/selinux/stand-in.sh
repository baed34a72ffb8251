#!/bin/sh
# Runs a command where SELinux seems to be on, for a kernel without it. Call it on a lab host, under `unshare --mount`.
# Labels are real extended attributes and the policy is read by the real libselinux, but nothing is enforced or inherited.
set -eu
here=$(dirname "$(realpath "$0")")
mount -t tmpfs tmpfs /sys/fs
mkdir -p /sys/fs/selinux /etc/selinux/trial/contexts/files /mnt/special
mount -t ramfs ramfs /mnt/special
printf 1 >/sys/fs/selinux/enforce
printf 1 >/sys/fs/selinux/mls
printf 33 >/sys/fs/selinux/policyvers
printf 'SELINUX=Permissive\nSELINUXTYPE=trial\n' >/etc/selinux/config
cat >/etc/selinux/trial/contexts/files/file_contexts <<'END'
/.*/case/d(/.*)?        system_u:object_r:folder_t:s0
/.*/case/d/f\.repo  --  system_u:object_r:policy_t:s0-s0:c0.c9
/.*/case/d/none         <<none>>
END
cp selabel_lookup /usr/sbin/
PYTHONPATH=$here PATH=$PATH:$PWD exec "$@"
