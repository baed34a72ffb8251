# Cookies keep their text as it was sent. A repeated header is joined, but in an error or a redirect only the last counts.
- hosts: all
  gather_facts: false
  tasks:
    - command: python3 serve.py
      register: server
    - uri:
        url: "http://127.0.0.1:{{ server.stdout }}/{{ item.0 }}"
        follow_redirects: "{{ item.1 | default('all') }}"
        status_code: [200, 302, 404]
        return_content: true
      register: replies
      loop: [[odd], [paths], [login], [login, none], [repeated], [missing], [stop]]
    - copy:
        dest: out/replies
        content: |
          {% for reply in replies.results %}
          {{ reply.item }} {{ reply.status }} sent: {{ reply.content }}
          {% for key in ['cookies', 'cookies_string', 'set_cookie', 'x_note'] if key in reply %}
            {{ key }}: {{ reply[key] | to_json }}
          {% endfor %}
          {% endfor %}
