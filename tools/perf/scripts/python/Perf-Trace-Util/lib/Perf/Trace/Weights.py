# SPDX-License-Identifier: GPL-2.0
"""Add up samples by their stacks: by count, or by time where counts would mislead."""

from collections import Counter


class Weights:
    """A thread that sleeps has far fewer samples than one that runs, each for a longer time."""

    def __init__(self):
        self.counts = Counter()
        self.wall_clock = Counter()
        self.nanoseconds = Counter()
        self.has_timed_sleep = False
        self.has_untimed = False

    def add(self, key, event):
        """Takes a sample as process_event() gets it."""
        name = event["ev_name"].split(":")[0].split("/")[0]
        period = event["sample"]["period"]

        self.counts[key] += 1
        if name == "wall-clock":
            self.wall_clock[key] += period
        elif name in ("cpu-clock", "task-clock") or (name == "sleeping" and period > 1):
            self.nanoseconds[key] += period
            self.has_timed_sleep |= name == "sleeping"
        else:
            self.has_untimed = True

    def totals(self):
        """Maps each key to its weight."""
        if self.wall_clock:
            return self.wall_clock
        if self.has_timed_sleep and not self.has_untimed:
            return self.nanoseconds
        return self.counts
