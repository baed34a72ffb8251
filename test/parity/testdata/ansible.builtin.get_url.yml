- {name: new file, setup: &site echo new >s; touch -d 2001-01-01 s, ignore: [src], args: {url: "@URL@/s", dest: "@DIR@/d", mode: "0600"}}
# Before 3.13, Python follows the redirect of check mode's HEAD with a GET.
- {name: into a directory, setup: echo new >s; mkdir d, ignore: [src, checksum_src], args: {url: "@URL@/redirect/s", dest: "@DIR@/d"}}
- {name: forced, setup: echo new >s; echo old >d, ignore: [src], args: {url: "@URL@/s", dest: "@DIR@/d", force: true, backup: true}}
- name: checksum
  setup: echo new >s; echo old >d
  args: {url: "@URL@/s", dest: "@DIR@/d", checksum: "sha256:7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c"}
  ignore: [src]
- {name: checksum list, setup: echo new >s; sha256sum ./s >sums, ignore: [src], args: {url: "@URL@/s", dest: "@DIR@/d", checksum: "sha256:@URL@/sums"}}
- {name: not in the list, setup: echo new >s; echo 00 other >sums, args: {url: "@URL@/s", dest: "@DIR@/d", checksum: "sha256:@URL@/sums"}}
- {name: mismatch, setup: echo new >s; echo old >d, ignore: [src, msg], args: {url: "@URL@/s", dest: "@DIR@/d", checksum: "md5:00"}}
- {name: bad checksum, args: {url: "@URL@/s", dest: "@DIR@/d", checksum: "00"}}
- {name: not found, args: {url: "@URL@/s", dest: "@DIR@/d"}}
- {name: login, setup: *site, ignore: [src], args: {url: "@URL@/private/s", dest: "@DIR@/d", username: u, password: secret}}
- {name: no login, setup: *site, args: {url: "@URL@/private/s", dest: "@DIR@/d"}}
- {name: local file, setup: *site, ignore: [src], args: {url: "file://@DIR@/s", dest: "@DIR@/d"}}
- {name: missing directory, setup: *site, ignore: [src, checksum_src], args: {url: "@URL@/s", dest: "@DIR@/x/d"}}
