"""Recordings with known levels and with the metadata that recorders write."""

import struct

import numpy as np
import soundfile

from program import write_audio


def tone(hz, seconds, level_db=-23, rate=48000):
    """`level_db` is that of its mean square."""
    return np.sqrt(2) * 10 ** (level_db / 20) * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def a_weight_db(hz):
    f2 = np.square(hz, dtype=float)
    poles = (f2 + 20.6**2) * np.sqrt((f2 + 107.7**2) * (f2 + 737.9**2)) * (f2 + 12194**2)
    return 2 + 20 * np.log10(12194**2 * f2**2 / poles)


def scene(scenes, label, seconds):
    """Generated clips of one class, joined. They are at 44.1 kHz."""
    clips = [soundfile.read(path)[0] for path in sorted(scenes.glob(f"audio/{label}-*"))]
    return np.resize(np.concatenate(clips), round(44100 * seconds))


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)


def with_chunk(path, samples, rate, extra, after=False):
    """A 16-bit WAV with `extra` ahead of its samples, or after them."""
    plain = write_audio(path, samples, rate, "PCM_16", format="WAV").read_bytes()
    body = plain[8:] + extra if after else plain[8:36] + extra + plain[36:]
    path.write_bytes(chunk(b"RIFF", body))
    return path


def bext(date, time, reference=0):
    return chunk(b"bext", (b"\0" * 320 + date + time + struct.pack("<Q", reference)).ljust(602, b"\0"))


def audiomoth(when):
    comment = f"Recorded at {when} by AudioMoth 24F319055FDF2F5B at medium gain while battery was 4.2V.".encode()
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", comment.ljust(384, b"\0")))


def guano(timestamp):
    return chunk(b"guan", f"GUANO|Version: 1.0\nMake: Test\nTimestamp: {timestamp}\n".encode())


def sparse_wav(path, seconds, rate):
    """Zeros with a second of tone at each end, which take no room on the disk."""
    size, ends = 2 * rate * seconds, (32767 * tone(1000, 1, rate=rate)).astype("<i2").tobytes()
    declared = size % 2**32
    header = b"WAVE" + chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16))
    with path.open("wb") as file:
        file.write(
            b"RIFF" + struct.pack("<I", (declared + 36) % 2**32) + header + b"data" + struct.pack("<I", declared) + ends
        )
        file.seek(44 + size - len(ends))
        file.write(ends)
    return path
