tier: live
users: [{name: "{{ tier }}", password: "p{{w"}]
