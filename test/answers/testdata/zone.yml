- hosts: all
  become: true
  gather_facts: false
  vars:
    noon: 1704110400 # 2024-01-01 12:00 UTC
  tasks:
    - file: {path: /tmp/stamped, state: touch, modification_time: "202401011200.00"}
    - process_view:
    - file: {src: /usr/share/zoneinfo/Asia/Tokyo, dest: /etc/localtime, state: link, force: true}

    - file: {path: /tmp/stamped, modification_time: "202401011200.00"}
    - stat: {path: /tmp/stamped}
      register: r
      failed_when: r.stat.mtime != noon - 9 * 3600
    - process_view:
      register: r
      failed_when: r.zone != "JST"

    - name: The times in a command's result
      shell: date '+%F %T'
      register: r
      failed_when: not r.start[:19] <= r.stdout <= r.end
    - copy: {dest: /tmp/kept, content: old}
    - name: The time in a backup's name
      lineinfile: {path: /tmp/kept, line: new, backup: true}
      register: edit
    - shell: date +%F@%T~
      register: later
      failed_when: not (r.stdout | replace(' ', '@')) <= edit.backup.split('.')[-1] <= later.stdout

    - name: A zip file, whose times are local
      command: python3 -c "import zipfile as z; z.ZipFile('/tmp/a.zip', 'w').writestr(z.ZipInfo('member', (2024, 1, 1, 12, 0, 0)), 'x')"
    - unarchive: {src: /tmp/a.zip, dest: /tmp, remote_src: true}
    - stat: {path: /tmp/member}
      register: r
      failed_when: r.stat.mtime != noon - 9 * 3600

    - name: TZ in a task's environment
      file: {path: "/tmp/stamped{{ item.1 }}", state: touch, modification_time: "202401011200.00"}
      environment: {TZ: "{{ item.0 }}"}
      loop: &zones [[America/New_York, -5], ["", 0], ["<+03>-3", 3], ["AEST-10AEDT,M10.1.0,M4.1.0/3", 11]]
    - stat: {path: "/tmp/stamped{{ item.1 }}"}
      loop: *zones
      register: r
      failed_when: r.stat.mtime != noon - item.1 * 3600
    - setup: {gather_subset: ["!all", "!min", date_time]}
      environment: {TZ: IST-5:30}
    - assert: {that: ["ansible_facts.date_time.tz == 'IST'", "ansible_facts.date_time.tz_offset == '+0530'"]}
