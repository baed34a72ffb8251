# shellcheck shell=bash disable=SC2034,SC2154
take openstack/kolla-ansible 1a681814e . ansible etc kolla_ansible
hosts 2
sed 's/^localhost .*/h1/; /^\[compute\]/a h2' ansible/inventory/all-in-one >>"$work/inventory"
sed -E 's/^([a-z_]+_ssh_key):$/&\n  private_key: lab\n  public_key: lab/; /_ssh_key:$/!s/^([a-z0-9_]+):$/\1: lab-\1/; /^  (private|public)_key:$/d' \
  etc/kolla/passwords.yml >passwords.yml
# Its plugins import these.
mkdir -p "$work/python"
(cd "$work/python" && apt-get download -qq python3-{oslo.config,pbr} 2>/dev/null && for package in *.deb; do dpkg -x "$package" .; done)
export PYTHONPATH=$PWD:$work/python/usr/lib/python3/dist-packages PBR_VERSION=1
playbook=(ansible/site.yml -e @etc/kolla/globals.yml -e @passwords.yml
  -e "CONFIG_DIR=$PWD/etc/kolla kolla_action=config kolla_base_distro=debian network_interface=eth0 kolla_internal_vip_address=10.213.9.9")
