"""`make drill`: mixed traffic while processes are killed, then a check of what is stored."""

import argparse
import logging
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from tests.drills import checks, faults
from tests.drills.callers import Traffic
from tests.drills.installation import Cluster, Embedded
from tests.drills.ledger import Ledger

#: The installation, its number of agents, and its faults.
DRILLS = {
    "postgresql": (Cluster, 50, faults.ON_POSTGRESQL),
    "sqlite": (Embedded, 15, faults.ON_SQLITE),
}
TRIES = 4


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.drills", description=__doc__)
    parser.add_argument("--only", choices=DRILLS, help="Run one of the two drills.")
    parser.add_argument("--fault", nargs="+", default=[""], help="Words of the faults to keep.")
    parser.add_argument(
        "--seed", type=int, default=1, help="Sets the callers' and faults' choices."
    )
    parser.add_argument("--pause", type=float, default=1, help="Mean seconds between two calls.")
    parser.add_argument("--cards", type=int, default=1000, help="The size of each long job.")
    options = parser.parse_args()
    # As for Ctrl+C, so that what it has started is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)
    # The client warns of each receipt that it could not send, which here is expected.
    logging.getLogger("memwarden").setLevel(logging.ERROR)
    passed = [drill(name, options) for name in DRILLS if options.only in (None, name)]
    return 0 if all(passed) else 1


def drill(name, options):
    kind, agents, its_faults = DRILLS[name]
    began, ledger, chance = time.monotonic(), Ledger(), Random(options.seed)
    chosen = [it for it in its_faults if any(word in it.__name__ for word in options.fault)]
    print(f"\n== {name}: {agents} agents, seed {options.seed}")
    site = kind(Path(tempfile.mkdtemp(prefix="memwarden-drill-")))
    with site.cleanup:
        site.start()
        traffic = Traffic(site, ledger, agents, options)
        with traffic:
            saboteur = faults.Saboteur(site, traffic, ledger, chance)
            found = sabotage(saboteur, chance.sample(chosen, len(chosen)))
        found += inspect(site, ledger)
    for fault in found:
        print(f"FAULT  {fault}")
    if found:
        print(f"The logs are in {site.folder}")
    else:
        shutil.rmtree(site.folder)
    print(f"{'Failed' if found else 'Passed'} on {name} in {time.monotonic() - began:.0f} s.")
    return not found


def sabotage(saboteur, chosen):
    found = []
    try:
        saboteur.recovery()
        for fault in chosen:
            found += strike(saboteur, fault)
    except faults.Failed as failure:
        found.append(f"Traffic did not recover. {failure}")
    return found


def strike(saboteur, fault):
    name = fault.__name__.replace("_", " ")
    for _ in range(TRIES):
        time.sleep(saboteur.chance.uniform(1, 3))
        try:
            said = fault(saboteur)
        except faults.Missed:
            said = None
        except faults.Failed as failure:
            print(f"{name:<20} failed")
            saboteur.recovery()
            return [f"{name}: {failure}"]
        seconds = saboteur.recovery()
        print(f"{name:<20} {said or 'missed'}; every part at work {seconds:.1f} s later")
        if said:
            return []
    return [f"{name}: it found no work in flight in {TRIES} tries."]


def inspect(site, ledger):
    def at_rest():
        open_jobs = "SELECT 1 FROM jobs_job WHERE status IN ('queued', 'running')"
        return not (site.sql(open_jobs) or site.sql("SELECT 1 FROM audit_pending"))

    # If it never comes to rest, the checks say what is left.
    with suppress(faults.Failed):
        faults.wait_for("jobs and sealing", at_rest, pause=0.25)
    found = checks.faults_in(ledger, site.sql)
    verified = site.serves[0].run("audit", "verify", check=False)
    if verified.returncode:
        found.append(verified.stderr.strip())

    exchanges = ledger.exchanges
    print(f"calls          {_counted(Counter(str(each.outcome) for each in exchanges))}")
    print(f"repeats        {sum(each.replayed for each in exchanges)} answered as the first time")
    acknowledged = Counter({kind: len(marks) for kind, marks in ledger.acknowledged.items()})
    print(f"acknowledged   {_counted(acknowledged)}")
    claims = [each for each in exchanges if each.path.endswith("/claim/")]
    refused = sum(each.outcome == 409 for each in claims)
    print(f"claims         {len(ledger.grants)} granted, {refused} refused")
    jobs = Counter(dict(site.sql("SELECT kind, count(*) FROM jobs_job GROUP BY kind")))
    print(f"jobs           {_counted(jobs)}")
    print(f"trail          {verified.stdout.strip()}")
    return found


def _counted(counts):
    return ", ".join(f"{name}: {count:,}" for name, count in counts.most_common())


if __name__ == "__main__":
    sys.exit(main())
