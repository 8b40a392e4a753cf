"""Threads that run code for the first time all at once, inside and outside the interpreter's lock."""

import hashlib
import json
import lzma
import zlib
from concurrent.futures import ThreadPoolExecutor


def work(seed: int) -> str:
    text = json.dumps({str(n): n * seed / 7 for n in range(2000)}).encode()
    text = lzma.decompress(lzma.compress(zlib.decompress(zlib.compress(text)), preset=0))
    return hashlib.new(("sha256", "sha512", "md5", "blake2b")[seed % 4], text).hexdigest()


with ThreadPoolExecutor(4) as pool:
    print(*pool.map(work, range(8)), sep="\n")
