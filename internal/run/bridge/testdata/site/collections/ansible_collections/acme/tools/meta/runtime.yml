requires_ansible: ">=2.14"
plugin_routing:
  modules:
    handsaw: {redirect: acme.tools.saw}
