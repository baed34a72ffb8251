play_file: b
from_file: b
