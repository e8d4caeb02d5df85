"""`make bench`: pytest on the benchmarks that have targets, or on the files that are named."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

from tests.support.postgres import Postgres


def main(arguments):
    named = any(word.partition("::")[0].endswith(".py") for word in arguments)
    chosen = [] if named else ["tests/benchmarks", "-o", "python_files=bench_*.py", "-m", "table"]
    with ExitStack() as stack:
        url = os.environ.get("DATABASE_URL")
        url = url or stack.enter_context(Postgres(shared_buffers="512MB", max_wal_size="4GB")).url
        command = [sys.executable, "-m", "pytest", "-v", "-s", *chosen, *arguments]
        return subprocess.run(command, env={**os.environ, "DATABASE_URL": url}).returncode


# So that the cluster is removed then too.
signal.signal(signal.SIGTERM, signal.default_int_handler)
sys.exit(main(sys.argv[1:]))
