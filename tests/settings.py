"""The real settings on a scratch data directory, with a cheap password hash."""

import atexit
import os
import shutil
import tempfile

_scratch = tempfile.mkdtemp(prefix="memwarden-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
os.environ["MEMWARDEN_DATA_DIR"] = _scratch

from console.settings import *  # noqa: E402, F403
from console.settings import ALLOWED_HOSTS, DATA_DIR, DATABASES  # noqa: E402

ALLOWED_HOSTS = [*ALLOWED_HOSTS, "testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client would list the static files anew.
WHITENOISE_AUTOREFRESH = True

# A file, not memory, so that threads contend for SQLite's real write lock.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    # Python would keep 128, and the tests repeat many more.
    DATABASES["default"]["OPTIONS"]["cached_statements"] = 2000
else:
    DATABASES["default"]["TEST"] = {"NAME": f"test_memwarden_{os.getpid()}"}
