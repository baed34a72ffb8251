# shellcheck shell=bash disable=SC2034,SC2154
take openstack/kolla-ansible 1a681814e . ansible etc kolla_ansible
hosts 2
sed 's/^localhost .*/h1/; /^\[compute\]/a h2' ansible/inventory/all-in-one >>"$work/inventory"
sed -E 's/^([a-z_]+_ssh_key):$/&\n  private_key: lab\n  public_key: lab/; /_ssh_key:$/!s/^([a-z0-9_]+):$/\1: lab-\1/; /^  (private|public)_key:$/d' \
  etc/kolla/passwords.yml >passwords.yml
# Its plugins import oslo.config. Only an installed copy has a version.
sed -i '/pbr/d; /version_string/d' kolla_ansible/__init__.py
mkdir -p "$work/python"
(cd "$work/python" && apt-get download -qq python3-oslo.config 2>/dev/null && dpkg -x ./*.deb .)
export PYTHONPATH=$PWD:$work/python/usr/lib/python3/dist-packages
playbook=(ansible/site.yml -e @etc/kolla/globals.yml -e @passwords.yml
  -e "CONFIG_DIR=$PWD/etc/kolla kolla_action=config kolla_base_distro=debian network_interface=eth0 kolla_internal_vip_address=10.213.9.9")
