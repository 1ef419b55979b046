"""Where the bundled notebooks and data lie: inside an installed package, beside a checkout's."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent

NOTEBOOKS = _ROOT / "notebooks"
DATA = _ROOT / "data"
#: Simulated `attempts.csv`, `records.json` and `runs.jsonl`.
EXAMPLES = DATA / "simulated"
