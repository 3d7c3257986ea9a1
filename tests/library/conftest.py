"""Makes the built Python package importable."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(os.environ.get("WAVESMITH_BUILD", Path(__file__).parents[2] / "build")) / "python"))
