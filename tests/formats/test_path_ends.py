"""A path from another computer finds its file, and namesakes are never guessed."""

import pytest

from wingbeat.formats.path_ends import match_paths

MARSH = "/home/ann/audio/Marsh/a.wav"
COPSE = "/home/ann/audio/Copse/a.wav"


def matched(written, known):
    found = match_paths(written, [(path, path) for path in known]).found
    return [found[path].key if path in found else None for path in written]


@pytest.mark.parametrize(
    ("written", "known", "expected"),
    [
        ([r"D:\2024\MARSH\A.WAV", "Copse/a"], [MARSH, COPSE], [MARSH, COPSE]),
        (["x/Fore\u0302t/a.wav"], ["/Forêt/a.flac", COPSE], ["/Forêt/a.flac"]),
        (["x/a.flac"], ["/y/a.wav", "/y/a.flac"], ["/y/a.flac"]),
        (["renamed/a.wav"], [MARSH], [MARSH]),
        (["a.wav"], [MARSH, COPSE], [None]),
        (["D:/north/a.wav", "D:/south/a.wav"], [MARSH], [None, None]),
        (["D:/Marsh/a.wav", "E:/Heath/a.wav"], [MARSH], [MARSH, None]),
        (["D:/Copse/a.wav"], [MARSH, "/home/ann/audio/Copse/b.wav"], [None]),
        (["D:/Copse/a.wav", "D:/Marsh/b.wav"], [MARSH], [None, None]),
    ],
)
def test_the_longest_end_wins_unless_another_file_could_be_meant(written, known, expected):
    assert matched(written, known) == expected
