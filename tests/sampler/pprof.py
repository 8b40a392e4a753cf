"""An independent reader of the parts of pprof's format that the tests look at."""

import gzip
from collections import Counter, defaultdict


def take_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields(data):
    result, at = defaultdict(list), 0
    while at < len(data):
        key, at = take_varint(data, at)
        value, at = take_varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        result[key >> 3].append(value)
    return result


def packed(data):
    at = 0
    while at < len(data):
        value, at = take_varint(data, at)
        yield value


class Profile:
    def __init__(self, path):
        top = fields(gzip.decompress(path.read_bytes()))
        strings = [text.decode() for text in top[6]]
        names = {f[1][0]: strings[f[2][0]] for f in map(fields, top[5])}
        frames = {f[1][0]: [(names[line[1][0]], sum(line[2])) for line in map(fields, f[4])]
                  for f in map(fields, top[4])}
        # Each is (count, [(function, line), ...]), innermost first.
        self.samples = [(next(packed(f[2][0])), [frame for at in packed(f[1][0]) for frame in frames[at]])
                        for f in map(fields, top[2])]
        self.total = sum(count for count, _ in self.samples)
        self.seconds = self.total * top[12][0] / 1e9

    def percent(self, *functions):
        """The share of the stacks that hold all of these functions."""
        assert self.total > 0, "the profile has no samples"
        return 100 * sum(count for count, stack in self.samples if set(functions) <= set(dict(stack))) / self.total

    def leaves(self):
        result = Counter()
        for count, stack in self.samples:
            result[stack[0]] += count
        return result
