hue: "other {{ coat }}"
