from console.privacy.registry import declare_no_content
from console.server.models import CacheEntry, Keyprint

declare_no_content(CacheEntry, why="Short-lived counters and used codes of the sign-in pages.")
declare_no_content(Keyprint, why="A fixed text under the secret key.")
