"""Interleaved rounds, and the rows of the table that `make bench` closes with.

    def test_card_list(table):
        took = interleave({"ours": list_ours, "stock": list_stock}, rounds=15)
        table.at_least("Card list, against stock", ratio(took["stock"], took["ours"]), 10, aim=50)

`make bench` runs every benchmark in this folder that asks for the `table` fixture.
"""

from dataclasses import dataclass
from statistics import median, quantiles
from time import perf_counter

HEADINGS = ("Work", "Measured (middle half)", "Must reach", "Aim", "Result", "Notes")


def interleave(calls, rounds, *, warm_up=1, clock=perf_counter):
    """Each call's seconds, round by round. They take turns, so a busy machine slows them alike."""
    names, took = list(calls), {name: [] for name in calls}
    for number in range(-warm_up, rounds):
        # Whoever goes next inherits the work that a call leaves behind, so the order alternates.
        for name in reversed(names) if number % 2 else names:
            began = clock()
            calls[name]()
            if number >= 0:
                took[name].append(clock() - began)
    return took


@dataclass(frozen=True)
class Ratio:
    """A median, between the first and third quartiles."""

    median: float
    low: float
    high: float

    def __str__(self):
        spread = "" if self.low == self.high else f" ({self.low:.2f} to {self.high:.2f})"
        return f"{self.median:.2f}×{spread}"


def ratio(above, below):
    """Two lists of measurements, divided round by round. Two single numbers will do as well."""
    if not isinstance(above, list):
        above, below = [above], [below]
    each = [a / b for a, b in zip(above, below, strict=True)]
    low, _, high = quantiles(each, n=4, method="inclusive") if len(each) > 1 else each * 3
    return Ratio(median(each), low, high)


def milliseconds(seconds, calls=1):
    """The median of the rounds, for a row's note."""
    return f"{median(seconds) / calls * 1000:,.2f} ms"


class Table:
    def __init__(self):
        self.rows, self.missed = [], 0

    def at_least(self, work, measured, must, *, aim=None, note=""):
        self._judge(work, measured, "≥", must, aim, note, lambda bound: measured.median >= bound)

    def at_most(self, work, measured, must, *, aim=None, note=""):
        self._judge(work, measured, "≤", must, aim, note, lambda bound: measured.median <= bound)

    def show(self, work, measured, *, note=""):
        """A row with no target."""
        self.rows.append((work, str(measured), "", "", "", note))

    def lines(self):
        """As Markdown."""
        widths = [max(map(len, column)) for column in zip(HEADINGS, *self.rows, strict=True)]
        for row in (HEADINGS, ["-" * width for width in widths], *self.rows):
            yield f"| {' | '.join(map(str.ljust, row, widths))} |"

    def _judge(self, work, measured, sign, must, aim, note, reaches):
        if reaches(must):
            result = "aim met" if aim and reaches(aim) else "met"
        else:
            result = f"MISSED by {abs(measured.median / must - 1):.0%}"
            self.missed += 1
        bounds = [f"{sign} {bound:g}×" if bound else "" for bound in (must, aim)]
        self.rows.append((work, str(measured), *bounds, result, note))
