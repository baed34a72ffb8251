# shellcheck shell=bash disable=SC2034,SC2154
take debops/debops 65b66ff98 . ansible
hosts 1
group debops_all_hosts h1
export ANSIBLE_COLLECTIONS_PATH=$PWD/ansible/collections
# These stand in for its questions to DNS.
record='[{target: controller, port: 25, dig_srv_src: fallback}]'
playbook=(ansible/playbooks/layer/common.yml --become
  -e "{netbase__domain: lab.test, nullmailer__smtp_srv_rr: $record, rsyslog__syslog_srv_rr: $record, ldap__servers_srv_rr: $record}")
