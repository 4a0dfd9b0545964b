"""Where things are. All that is installed or written is outside the checkout."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
EXAMPLE = CHECKOUT / "examples/polyglot/python"

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "thrift-cross-ci"
TOOLS = CACHE / "mutation"
# It holds the packages `thrift` and `service`.
LIBRARY = TOOLS / "library"
