# keys/first.asc has a subkey, 911BA73039A5BDA0498870F8C3573F972F8A461E.
- &case
  name: a file
  hosts: [rpm8, rpm, dnf5]
  setup: cp @DATA@/keys/* .; rpm -e --allmatches gpg-pubkey 2>/dev/null || true
  args: {key: "@DIR@/first.asc"}
  state: rpm -q gpg-pubkey | sort
- <<: *case
  name: a URL, with the fingerprints of the key and its subkey
  args: {key: "@URL@/redirect/first.asc", fingerprint: ["7e34 4e6f 1eaf e753 cdad c15b e1d2 fc7c 1187 d1e7", 911BA73039A5BDA0498870F8C3573F972F8A461E]}
- &rpm4
  <<: *case
  name: a wrong fingerprint
  hosts: [rpm]
  args: {key: "@URL@/second.asc", fingerprint: 7E344E6F1EAFE753CDADC15BE1D2FC7C1187D1E7}
- <<: *rpm4
  name: two keys in a file, with text around them and CRLF
  setup: |
    rpm -e --allmatches gpg-pubkey 2>/dev/null || true
    (echo 'pub ed25519'; sed '1a Comment: ours' @DATA@/keys/second.asc; echo; cat @DATA@/keys/first.asc) | sed 's/$/\r/' >"two 'keys"
  args: {key: "@DIR@/two 'keys", fingerprint: 7E344E6F1EAFE753CDADC15BE1D2FC7C1187D1E7}
- <<: *case
  name: there already
  acts: true
  setup: &both cp @DATA@/keys/* .; rpm --import first.asc second.asc
  args: {key: "@URL@/second.asc"}
  idle: true
- <<: *case
  name: there by the ID of a subkey
  setup: *both
  args: {key: "0xc3573f972f8a461e"}
  idle: true
- <<: *rpm4
  name: an ID cannot be imported
  args: {key: "1187D1E7"}
- <<: *rpm4
  name: removed by its short ID
  setup: *both
  args: {key: "1187d1e7", state: absent}
- <<: *rpm4
  name: removed by its URL
  setup: *both
  args: {key: "@URL@/second.asc", state: absent}
- <<: *case
  name: removed by its fingerprint
  setup: *both
  args: {key: "7e34 4e6f 1eaf e753 cdad c15b e1d2 fc7c 1187 d1e7", state: absent}
  alone: ansible-core 2.20 knows no fingerprint as a key, and cannot remove a key from rpm 6
- <<: *case
  name: nothing to remove
  args: {key: "@DIR@/first.asc", state: absent}
  idle: true
- <<: *rpm4
  name: no such file
  args: {key: /no/such.asc}
- <<: *rpm4
  name: no such page
  args: {key: "@URL@/none.asc"}
- <<: *rpm4
  name: a page that is no key
  args: {key: "@URL@/"}
- <<: *rpm4
  name: rpm refuses a binary key
  setup: rpm -e --allmatches gpg-pubkey 2>/dev/null || true; gpg --dearmor <@DATA@/keys/first.asc >archive.gpg
  args: {key: "@DIR@/archive.gpg"}
- <<: *rpm4
  name: an empty fingerprint
  args: {key: "@DIR@/second.asc", fingerprint: [""]}
