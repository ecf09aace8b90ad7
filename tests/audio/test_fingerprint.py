from synth import scene, write_wav

import wingbeat
from wingbeat.audio.fingerprint import find_copies, fingerprint


def test_audio_in_memory_has_the_fingerprint_of_its_file(tmp_path, rng):
    samples = scene(rng, 20, [(10, "rise")])
    samples[: 9 * 16000] = 0
    path = write_wav(tmp_path / "a.wav", samples)
    assert fingerprint(wingbeat.read_audio(path)) == fingerprint(path)


def test_a_quieter_copy_is_found_and_another_recording_is_not(rng):
    first = scene(rng, 6, [(1, "rise")])
    second = scene(rng, 6, [(1, "rise")])
    original, quieter, other = (
        fingerprint(wingbeat.Audio(samples, 16000)) for samples in (first, first / 4, second)
    )
    assert find_copies([quieter, other], [original]) == [0, None]
