# shellcheck shell=bash disable=SC2034,SC2154
take kubernetes-sigs/kubespray 46dbdd399 .
hosts 2
group kube_control_plane h1
group etcd h1
group kube_node h1 h2
cp -r inventory/sample/group_vars "$work"
export ANSIBLE_CACHE_PLUGIN_CONNECTION=$work/facts
# It asks for ansible-core 2.18, to which 2.17 is nearest.
PATH=$("$lab" path reference-classic):$PATH
ANSIBLE_COLLECTIONS_PATH=$(echo "$reference"/../lib/python3.??/site-packages)
export ANSIBLE_COLLECTIONS_PATH
playbook=(cluster.yml --become -e '{minimal_ansible_version: "2.17", ping_access_ip: false}')
