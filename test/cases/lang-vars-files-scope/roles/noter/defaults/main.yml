role_default: b
