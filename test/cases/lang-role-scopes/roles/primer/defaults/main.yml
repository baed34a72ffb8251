tint: primer
