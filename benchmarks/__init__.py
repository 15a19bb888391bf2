"""Speed against peers, on one thread."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
