- name: Included
  set_stats: {data: {answer: 42}}
