import json

from synth import scene, write_wav
from typer.testing import CliRunner

from wingbeat.cli.main import app


def test_columns_reach_the_table_and_stay_off_standard_output(tmp_path, rng, caplog):
    write_wav(tmp_path / "card/a.wav", scene(rng, 1))
    (tmp_path / "deployments.csv").write_text("Stelle,folder\nMarsh,card\n")
    options = ["--json", "--workers", "1", "--columns", "site=Stelle,start=Aufbau"]
    result = CliRunner().invoke(app, ["inspect", str(tmp_path), *options])
    assert result.exit_code == 0
    assert "Marsh" in [json.loads(line)["site"] for line in result.stdout.splitlines()]
    assert "'Stelle' as site" in caplog.text
    assert "start=Aufbau fitted no table" in caplog.text
