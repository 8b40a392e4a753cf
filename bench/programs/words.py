"""Dictionaries, regular expressions and JSON in the CPython interpreter. usage: words.py ROUNDS"""
import json
import random
import re
import sys

random.seed(3)
total = 0
for _ in range(int(sys.argv[1])):
    text = " ".join("".join(random.choices("abcdefgh", k=random.randint(2, 6))) for _ in range(10000))
    counts: dict[str, int] = {}
    for word in re.findall(r"\w+", text):
        counts[word] = counts.get(word, 0) + 1
    ranked = json.loads(json.dumps(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))
    total += sum(len(word) * count for word, count in ranked)
print(total)
