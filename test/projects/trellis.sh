# shellcheck shell=bash disable=SC2034,SC2154
take roots/trellis 9cf297ea9 .
take geerlingguy/ansible-role-composer 90d0f750c vendor/roles/composer
take geerlingguy/ansible-role-ntp 026bbe680 vendor/roles/ntp
take nickhammond/ansible-logrotate 91d570f68 vendor/roles/logrotate
take Oefenweb/ansible-swapfile 6a69dd816 vendor/roles/swapfile
take roots/ansible-role-msmtp 6653b3eeb vendor/roles/msmtp
hosts 1
group production h1
group web h1
mkdir -p "$HOME/.ssh"
cp "$("$lab" path dir)/key.pub" "$HOME/.ssh/id_ed25519.pub"
playbook=(server.yml -e "{env: production, dynamic_user: false, ipify_public_ip: 10.213.0.1}")
