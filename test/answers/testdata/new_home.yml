- process_view:
- shell: |
    cp -a /home/deploy /home/new; rm -rf /home/new/.ansible/muster /home/new/.cache; echo {{ item }} >/home/new/which
    chmod 644 /home/new/which; rm -r /home/deploy; mv /home/new /home/deploy
  become: true
- shell: test "$(cat which)" = {{ item }}
- shell: test "$(cat which)" = {{ item }}
  become: true
- slurp: {src: which}
  register: r
  failed_when: r.content | b64decode | trim != item
- process_view:
  register: r
  failed_when: r.folder != "/home/deploy"
