"""A cached kernel runs in a new process that has not set numba up for compiling."""

import os
import subprocess
import sys

SCRIPT = """
import sys
from coalkit.kernels import compiled

@compiled
def hashed(word):
    return hash(word)

print(hashed("ab") == hash("ab"), "numba.np.polynomial" in sys.modules)
"""


def test_loading_skips_the_compilers_imports(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"COALKIT_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, tmp_path / "script.py"]
    outputs = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert [each.split() for each in outputs] == [["True", "True"], ["True", "False"]]
