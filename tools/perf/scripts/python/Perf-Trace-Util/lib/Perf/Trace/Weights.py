# SPDX-License-Identifier: GPL-2.0
"""Give samples the weight of their periods, in formats that can only count them.

A thread that sleeps has far fewer samples than one that runs, each for a longer time.
A budget, or frequency mode, also makes the periods of one event differ.
"""

from collections import Counter, defaultdict

CLOCKS = ("wall-clock", "cpu-clock", "task-clock", "sleeping")
# A timeline gets at most so many more samples than the recording has.
MOST_REPEATS = 1000000


def kind_of(name):
    """The name of an event without its modifiers."""
    return name.split(":")[0].split("/")[0]


def in_units(weights, unit):
    """Rounds so that the errors do not add up."""
    rest = unit // 2
    for weight in weights:
        count, rest = divmod(rest + weight, unit)
        yield count


class Weights:
    """Adds up samples by their stacks."""

    def __init__(self):
        self.sums = defaultdict(Counter)
        self.counts = Counter()
        self.least = {}

    def add(self, key, event):
        """Takes a sample as process_event() gets it."""
        name, period = event["ev_name"], max(event["sample"]["period"], 1)
        self.sums[name][key] += period
        self.counts[name] += 1
        self.least[name] = min(self.least.get(name, period), period)

    def units(self):
        """Maps each event that counts to the period that weighs 1."""
        kinds = {name: kind_of(name) for name in self.sums}
        if "wall-clock" in kinds.values():
            return {name: 1 for name, kind in kinds.items() if kind == "wall-clock"}

        timed = [kind in CLOCKS and self.least[name] > 1 for name, kind in kinds.items()]
        if "sleeping" in kinds.values() and all(timed):
            return dict.fromkeys(kinds, 1)
        if len(kinds) == 1:
            return self.least

        # The periods of different events do not compare, so each keeps its number of samples.
        return {name: sum(self.sums[name].values()) // self.counts[name] for name in kinds}

    def totals(self):
        """Maps each key to its weight. If all periods are equal, that is its count."""
        totals = Counter()
        for name, unit in self.units().items():
            totals.update(dict(zip(self.sums[name], in_units(self.sums[name].values(), unit))))
        return +totals


class Timelines:
    """Repeats or drops the samples of threads, until each stands for the same period."""

    def __init__(self):
        self.periods = defaultdict(list)
        self.spans = defaultdict(list)

    def add(self, tid, samples, event):
        """Call this after the sample for the event was, or was not, appended to samples."""
        name, period = event["ev_name"], max(event["sample"]["period"], 1)
        if len(samples) > len(self.spans[tid]):
            self.spans[tid].append((name, period))
            self.periods[name].append(period)

    def even_out(self, threads):
        """Changes the samples of each thread. Returns the milliseconds that one stands for."""
        units = {}
        for name, periods in self.periods.items():
            median = sorted(periods)[len(periods) // 2]
            units[name] = max(median, sum(periods) // (len(periods) + MOST_REPEATS))

        # All clocks have one unit. A sleep may be the median, but must not hide what ran.
        clocks = [name for name in units if kind_of(name) in CLOCKS and units[name] > 1]
        total = sum(sum(self.periods[name]) for name in clocks)
        interval = min((units[name] for name in clocks), default=1000000)
        if any(len(set(self.periods[name])) > 1 for name in clocks):
            interval = min(interval, 10000000)
        if len(clocks) > 1 or interval == 10000000:
            interval = max(interval, total // MOST_REPEATS)
        units.update(dict.fromkeys(clocks, interval))

        rests = {name: unit // 2 for name, unit in units.items()}
        for tid, thread in threads.items():
            samples = []
            for sample, (name, period) in zip(thread.samples, self.spans[tid]):
                count, rests[name] = divmod(rests[name] + period, units[name])
                step = interval / 1e6 if name in clocks else 0
                samples += (sample._replace(time_ms=sample.time_ms - i * step)
                            for i in range(count))
            thread.samples = sorted(samples, key=lambda sample: sample.time_ms)
        return interval / 1e6
