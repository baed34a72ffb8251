# shellcheck shell=bash disable=SC2034,SC2154
take ceph/ceph-ansible 8599b192d .
take openstack/ansible-config_template 01b297af6 collections/ansible_collections/openstack/config_template
hosts 2
group mons h1
group mgrs h1
group osds h2
cp site.yml.sample site.yml
export ANSIBLE_COLLECTIONS_PATH=$PWD/collections
mkdir -p "$HOME/ansible"
playbook=(site.yml -e '{yes_i_know: true, ceph_origin: distro, dashboard_enabled: false, public_network: 10.213.0.0/16,
  fsid: 4a158d27-f750-41d5-9e7f-26ce4c9d2d45, generate_fsid: false, lvm_volumes: [{data: lv, data_vg: vg}]}')
