- {name: plain, setup: &parts mkdir s; echo a >s/1; printf b >s/2; echo c >s/3; echo h >s/.h, args: {src: "@DIR@/s", dest: "@DIR@/d"}}
- {name: options, setup: *parts, args: {src: "@DIR@/s", dest: "@DIR@/d", delimiter: '#\t-', ignore_hidden: true, regexp: "[^3]$", mode: "0600", validate: "true %s"},
   ignore: [validation]}
- {name: missing, args: {src: "@DIR@/s", dest: "@DIR@/d"}}
