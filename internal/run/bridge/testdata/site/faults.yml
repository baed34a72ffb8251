- hosts: near
  ignore_errors: true
  tasks:
    - {debug: {msg: "{{ 'x' | die }}"}, register: died}
    - {debug: {msg: "{{ 'x' | hang }}"}, timeout: 1, register: hung}
    - {carry: {text: x, sleep: 60}, timeout: 1, register: slept}
    - {debug: {msg: "{{ 'x' | noisy }}"}, register: printed}
    - ignore_errors: false
      assert:
        that:
          - "died is failed and 'status 3: last words' in died.msg"
          - hung is failed and slept is failed
          - printed.msg == 'x'
