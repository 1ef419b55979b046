"""Run the example with which a guide opens, as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"[#%] (\w+\.\w+)\n")


def run_opening(guide, folder):
    """Follow the blocks above the guide's first section, in `folder`.

    A block that starts with a comment such as `# crew.py` is saved as that file. Any other is run.
    """
    text = (DOCS / "guides" / f"{guide}.md").read_text(encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    programs = {"python": [sys.executable, "-c"], "sh": ["sh", "-ec"]}
    for language, code in BLOCK.findall(text.partition("\n## ")[0]):
        name = FILE_NAME.match(code)
        if name:
            (folder / name[1]).write_text(code, encoding="utf-8")
            continue
        subprocess.run(
            [*programs[language], code],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            check=True,
            timeout=900,
        )
