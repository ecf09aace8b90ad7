import subprocess
import wave
from datetime import UTC, datetime
from pathlib import Path

import guano
import numpy as np
import pytest
from conftest import program, rows
from synth import RATE_HZ, scene, write_wav

import wingbeat
from wingbeat.audio.resample import resample
from wingbeat.audio.speech import mute_speech

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def voice(here):
    """Eight seconds, with speech from the second one on."""
    words = "Meet me at the north gate at seven"
    subprocess.run([program("espeak-ng"), "-w", "voice.wav", words], check=True)
    audio = wingbeat.read_audio("voice.wav")
    spoken = np.concatenate([*resample([audio.samples], from_hz=audio.rate_hz, to_hz=RATE_HZ)])
    return np.pad(0.3 * spoken, (RATE_HZ, 7 * RATE_HZ - len(spoken))), len(spoken)


def test_clips_hold_their_call_and_their_time(run, model):
    wingbeat.export(run, "clips", "clips")
    listed = rows(Path("clips/clips.csv"))
    assert len(listed) == 12
    for row in listed:
        clip = Path("clips", row["clip"])
        assert wingbeat.classify(clip, model).label == row["label"]
        with wave.open(str(clip)) as file:
            assert 1.2 < file.getnframes() / file.getframerate() < 2
        start = guano.GuanoFile(str(clip))["Timestamp"].astimezone(UTC)
        assert 0 < (datetime.fromisoformat(row["time"]) - start).total_seconds() <= 0.5


def test_a_voice_is_muted_and_a_call_beside_it_is_not(voice, rng):
    speech, spoken_samples = voice
    sound = scene(rng, 8, [(6, "rise")]) + speech
    muted, _ = mute_speech(wingbeat.Audio(sound, RATE_HZ))
    assert not muted.samples[17000 : 10000 + spoken_samples].any()
    assert np.array_equal(muted.samples[5 * RATE_HZ :], sound[5 * RATE_HZ :])


def test_exported_clips_mute_speech_unless_told(voice, model, rng):
    speech, _ = voice
    sound = scene(rng, 8, [(2, "rise")], levels=(0.2, 0.2)) + speech
    wingbeat.scan_to_folder(write_wav(Path("a.wav"), sound), "run", model, threshold=0.05)

    def silent_share(**options):
        wingbeat.export("run", "clips", "clips", **options)
        samples = b"".join(path.read_bytes()[44:] for path in Path("clips").rglob("*.wav"))
        return (np.frombuffer(samples, "<i2") == 0).mean()

    assert silent_share() > 0.3
    assert silent_share(keep_speech=True) < 0.05
