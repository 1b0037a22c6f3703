"""Lesson 6: python read_record.py FILE OFFSET LENGTH"""

import gzip
import sys

path, offset, length = sys.argv[1:]
with open(path, "rb") as file:
    file.seek(int(offset))
    sys.stdout.buffer.write(gzip.decompress(file.read(int(length))))
