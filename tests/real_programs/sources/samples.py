"""Writes seeded input for the codecs: sound, a picture, a film and text."""

import math
import random
import struct
import wave
from pathlib import Path

WIDTH, HEIGHT = 176, 144
noise = random.Random(1)


def plane(width: int, height: int, shift: int) -> bytes:
    return bytes(int(120 + 90 * math.sin((x + shift) / 9) * math.cos(y / 13)) + noise.randrange(12)
                 for y in range(height) for x in range(width))


with wave.open("sample.wav", "wb") as sound:
    sound.setparams((2, 2, 44100, 0, "NONE", ""))
    sound.writeframes(b"".join(struct.pack("<h", int(9000 * math.sin(n / 40)) + noise.randrange(200))
                               for n in range(100_000)))
Path("sample.ppm").write_bytes(b"P6\n%d %d\n255\n" % (WIDTH - 3, HEIGHT - 5) + plane(3 * (WIDTH - 3), HEIGHT - 5, 0))
Path("sample.y4m").write_bytes(b"YUV4MPEG2 W%d H%d F25:1 C420\n" % (WIDTH, HEIGHT) + b"".join(
    b"FRAME\n" + plane(WIDTH, HEIGHT * 3 // 2, 2 * frame) for frame in range(10)))
Path("sample.txt").write_text(" ".join(f"word{int(noise.paretovariate(0.5)):x}" for _ in range(200_000)))
