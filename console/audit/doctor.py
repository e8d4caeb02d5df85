from collections.abc import Iterator

from console.audit.guards import missing_guards
from console.server.diagnosis import Check, Finding


def _triggers() -> Iterator[Finding]:
    if missing := missing_guards():
        yield Finding(
            f"Triggers that guard the audit trail are gone or off: {', '.join(missing)}.",
            "'memwarden migrate' puts them back. Then run 'memwarden audit verify'.",
        )


CHECKS = [Check("triggers", _triggers)]
