# An inline vault value keeps its ciphertext for to_yaml until something computes with it.
- hosts: all
  gather_facts: false
  vars:
    sealed: !vault |
              $ANSIBLE_VAULT;1.1;AES256
              39383836646162616230613936366435646433626530616663636662373537306337636233393431
              3563323964393735356333326339386630646231636265610a333233376339373635353163343430
              61306564393830663438323730326433646332323461313139636464663366396336396535323461
              3136373036326630360a303935386138353533636561626263393866633030343438626637386433
              3166
    sealed_again: "{{ sealed }}"
    by_reference: {a: "{{ sealed }}"}
    locked:
      a: !vault |
                $ANSIBLE_VAULT;1.1;AES256
                38633130306530353133616363393366366135313035353662376331646138363931663063313961
                3636393536353736656534666234643364393862363231370a393862633731303661356466346536
                36326435613838373832373663386134656231633563383130643163393636396139376430363237
                6661356465646163320a643132646130626565666435356630336662613164636231343535616664
                3463
  tasks:
    - set_fact: {kept: "{{ sealed }}", kept_inside: "{{ {'a': sealed} }}"}
    - copy:
        dest: out/forms
        content: |
          alone {{ sealed | to_yaml }}
          flow {{ {'a': sealed, 'b': [1]} | to_yaml }}
          locked {{ locked | to_yaml }}
          json {{ {'a': sealed} | to_json }}
          by reference {{ '!vault' in by_reference | to_nice_yaml }}
          set_fact {{ '!vault' in [kept] | to_yaml }} {{ '!vault' in kept_inside | to_yaml }}
          computed {{ [sealed | string, sealed | upper, sealed ~ '', sealed | trim] | to_yaml }}
          picked {{ '!vault' in [sealed | default('')] | to_yaml }} {{ '!vault' in {'a': sealed} | combine({}) | to_yaml }}
          encrypted {{ [sealed is vault_encrypted, sealed_again is vault_encrypted, kept is vault_encrypted, (sealed | upper) is vault_encrypted] }}
