"""What the workloads read: files that come with the crates, and a recording and a picture that are made here."""

import math
from array import array
from pathlib import Path
from random import Random

from .builds import WORKLOADS, catalogue

WIDTH, HEIGHT = 1600, 1200


def recording(folder: Path, rate: int, seconds: int) -> Path:
    """Voiced and hissed syllables over a hum and noise, in 16-bit samples."""
    path, random, phase, samples = folder / f"{rate}-{seconds}.pcm", Random(1), 0.0, array("h")
    if not path.exists():
        for index in range(rate * seconds):
            time, noise = index / rate, random.random() - 0.5
            syllable = math.sin(11 * time)
            phase = (phase + (140 + 40 * math.sin(3 * time)) / rate) % 1
            voice = syllable * (phase - 0.5 if syllable > 0 else noise / 5)
            samples.append(int(20000 * voice + 500 * math.sin(628 * time) + 600 * noise))
        path.write_bytes(samples.tobytes())
    return path


def picture(folder: Path) -> Path:
    """Gradients, edges and grain, in three bytes for each pixel."""
    path, random = folder / "picture.rgb", Random(1)
    if not path.exists():
        with path.open("wb") as file:
            for y in range(HEIGHT):
                row = bytearray(random.randbytes(3 * WIDTH))
                row[0::3] = ((x + y) // 12 % 256 for x in range(WIDTH))
                row[1::3] = (x * y // 999 % 256 for x in range(WIDTH))
                file.write(row)
    return path


def arguments_of(name: str, folder: Path) -> list[str | Path]:
    """The arguments of the library's workload. What has to be made is kept in `folder`."""
    match name:
        case "rnnoise" | "aubio":
            return [recording(folder, 48000, 20)]
        case "codec2":
            return [recording(folder, 8000, 20)]
        case "image" | "resize":
            return [picture(folder), str(WIDTH), str(HEIGHT)]
        case "jpeg-decoder":
            return [*sorted(catalogue()[name].fetch().glob("benches/*.jpg"))]
        case "zlib" | "sqlite" | "miniz_oxide" | "lua":
            text = catalogue()["sqlite"].fetch() / "sqlite3/sqlite3.c"
            return [WORKLOADS / "words.lua", text] if name == "lua" else [text]
        case _:
            return []
