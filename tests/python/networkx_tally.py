"""A pytest plugin for NetworkX's own tests: it counts the calls that Yoke's own code answers.

A call that is declined, or left to NetworkX, does not count.
"""

import collections
import json
import os
from pathlib import Path

from yoke.networkx._offers import OFFERS

answered = collections.Counter()


def counting(name, offered):
    algorithm = offered.algorithm

    def call(**given):
        result = algorithm(**given)
        answered[name] += 1
        return result

    def generate(**given):
        for place, item in enumerate(algorithm(**given)):
            answered[name] += place == 0
            yield item

    return generate if offered.is_lazy else call


def pytest_sessionstart():
    for name, offered in OFFERS.items():
        offered.algorithm = counting(name, offered)


def pytest_sessionfinish():
    Path(os.environ["YOKE_TALLY"]).write_text(json.dumps(+answered))
