# shellcheck shell=bash disable=SC2034,SC2154
take debops/debops 65b66ff98 . ansible
hosts 1
group debops_all_hosts h1
export ANSIBLE_COLLECTIONS_PATH=$PWD/ansible/collections
playbook=(ansible/playbooks/layer/common.yml --become -e netbase__domain=lab.test)
