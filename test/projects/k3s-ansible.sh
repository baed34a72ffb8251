# shellcheck shell=bash disable=SC2034,SC2154
take k3s-io/k3s-ansible 281554e25 .
hosts 2
group server h1
group agent h2
group k3s_cluster:children server agent
playbook=(playbooks/site.yml -e 'k3s_version=v1.31.12+k3s1 token=lab-token api_endpoint=10.213.1.2')
