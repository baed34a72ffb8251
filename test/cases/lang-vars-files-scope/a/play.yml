play_file: a
from_file: b
