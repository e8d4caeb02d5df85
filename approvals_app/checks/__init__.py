"""Finds a request's evidence in its session's log, and checks the call against it.

What is stored holds positions in events and codes, never their text. `selectors.evidence` reads
it back for a person, through their own access and masks.
"""
