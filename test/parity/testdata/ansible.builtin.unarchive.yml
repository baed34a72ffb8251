- name: gzip
  setup: &tgz |
    mkdir -p d s/top/sub; echo a >s/top/f; echo b >s/top/sub/g.log; chmod 750 s/top/f s/top/sub; ln -s f s/top/l; ln s/top/f s/top/h
    tar -C s --sort=name --mtime=2001-01-01 -czf archive top; rm -r s
  args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, list_files: true}
  ignore: &tar [cmd, msg]
- {name: strip, setup: *tgz, ignore: *tar,
   args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, extra_opts: [--strip-components=1], mode: go-rwx, list_files: true}}
- {name: exclude, setup: *tgz, ignore: *tar, args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, exclude: ["*.log", l], list_files: true}}
- {name: include, root: true, setup: *tgz, ignore: *tar, args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, include: [top/sub], owner: daemon}}
- {name: missing member, setup: *tgz, ignore: *tar, args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, include: [other]}}
- {name: from a URL, setup: *tgz, ignore: [cmd, msg, src], args: {src: "@URL@/archive", dest: "@DIR@/d", remote_src: true}}
- {name: changed content, setup: mkdir d; echo a >d/f; touch -d 2001-01-01 d/f; tar -C d -cf archive ./f; echo b >d/f; touch -d 2001-01-01 d/f, ignore: *tar,
   args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, mode: "0700"}}
- name: zip
  setup: |
    mkdir d
    echo UEsDBBQAAAAAAAAAISoAAAAAAAAAAAAAAAAEAAAAdG9wL1BLAwQUAAAAAAAAACEqB6Hq3QIAAAACAAAABQAAAHRvcC9mYQpQSwECFAMUAAAAAAAAACEqAAAAAAAAAAAAAAAABAAAAAAAAAAAABAA6EEAAAAAdG9wL1BLAQIUAxQAAAAAAAAAISoHoerdAgAAAAIAAAAFAAAAAAAAAAAAAACggSIAAAB0b3AvZlBLBQYAAAAAAgACAGUAAABHAAAAAAA= | base64 -d >archive
  args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, list_files: true}
  ignore: [cmd, out]
- {name: empty, setup: touch archive, args: {src: "@DIR@/archive", dest: "@DIR@", remote_src: true}}
- {name: not found, args: {src: "@URL@/archive", dest: "@DIR@", remote_src: true}}
- {name: kept newer, setup: mkdir d; echo a >d/f; tar -C d --mtime=2001-01-01 -cf archive f; echo new >d/f, restless: true, ignore: [cmd, msg, err],
   args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, keep_newer: true}}
- {name: link for a directory, setup: mkdir -p d/top; touch d/top/f; tar -C d -cf archive top; mv d/top d/real; ln -s real d/top, ignore: *tar,
   args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true}}
- name: zip of another owner
  root: true
  restless: true
  setup: |
    mkdir -p d/top; echo a >d/top/f; touch -d 2001-01-01 d/top/f; chmod 640 d/top/f; chmod 700 d/top; chown -R 1:1 d/top
    echo UEsDBBQAAAAAAAAAISoAAAAAAAAAAAAAAAAEAAAAdG9wL1BLAwQUAAAAAAAAACEqB6Hq3QIAAAACAAAABQAAAHRvcC9mYQpQSwECFAMUAAAAAAAAACEqAAAAAAAAAAAAAAAABAAAAAAAAAAAABAA6EEAAAAAdG9wL1BLAQIUAxQAAAAAAAAAISoHoerdAgAAAAIAAAAFAAAAAAAAAAAAAACggSIAAAB0b3AvZlBLBQYAAAAAAgACAGUAAABHAAAAAAA= | base64 -d >archive
  args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true}
  ignore: [cmd, out]
- {name: xz with a filter, helper: xz, setup: mkdir d; echo a >f; tar --mtime=2001-01-01 -c f | xz --x86 --lzma2 >archive, ignore: *tar,
   args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true, list_files: true}}
- {name: lzma, helper: xz, setup: mkdir d; echo a >f; tar --mtime=2001-01-01 -c f | xz --format=lzma >archive, ignore: [cmd, msg, handler], # the last depends on the release of tar
   args: {src: "@DIR@/archive", dest: "@DIR@/d", remote_src: true}}
