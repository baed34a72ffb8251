# shellcheck shell=bash disable=SC2034,SC2154
take vitabaks/autobase d10e67554 . automation
take ansible-collections/community.digitalocean bc12bd1bd collections/ansible_collections/community/digitalocean
hosts 2
group master h1
group replica h2
group etcd_cluster h1 h2
group postgres_cluster:children master replica
mkdir -p collections/ansible_collections/vitabaks
ln -s ../../../automation collections/ansible_collections/vitabaks/autobase
export ANSIBLE_COLLECTIONS_PATH=$PWD/collections
cd automation
playbook=(playbooks/deploy_pgcluster.yml
  -e 'patroni_superuser_password=lab-one patroni_replication_password=lab-two patroni_restapi_password=lab-three pgbouncer_auth_password=lab-four')
