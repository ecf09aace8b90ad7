import os
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.skipif(os.name == "nt", reason="needs limits on memory and time")
def test_damaged_input_gets_a_refusal_and_nothing_worse(tmp_path):
    command = [sys.executable, ROOT / "tests/fuzzing.py", tmp_path, "400", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
