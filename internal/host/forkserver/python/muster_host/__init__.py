"""The part of muster that runs in a host's Python, 3.7 or later."""
