"""A session's log, across its runs, as what was said, called and returned, and search in it."""
