# shellcheck shell=bash disable=SC2034,SC2154
take ansible-lockdown/DEBIAN12-CIS 02c2857c6 .
hosts 1
playbook=(site.yml -e '{run_audit: false, deb12cis_rule_5_2_4: false, deb12cis_rule_5_4_2_4: false}')
