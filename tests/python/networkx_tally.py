"""A pytest plugin for NetworkX's own tests: it counts the calls that the back end answers."""

import collections
import functools
import json
import os
from pathlib import Path

import _yoke_networkx

answered = collections.Counter()
declined = collections.Counter()


def counting(name, function):
    @functools.wraps(function)
    def counted(*args, **kwargs):
        try:
            result = function(*args, **kwargs)
        except NotImplementedError:
            declined[name] += 1
            raise
        answered[name] += 1
        return result

    return counted


def pytest_sessionstart():
    from yoke.networkx import backend

    for name in _yoke_networkx.info()["functions"]:
        setattr(backend, name, counting(name, getattr(backend, name)))
    can_run = backend.can_run

    def counted_can_run(name, args, kwargs):
        verdict = can_run(name, args, kwargs)
        declined[name] += verdict is not True
        return verdict

    backend.can_run = counted_can_run


def pytest_sessionfinish():
    tally = {"answered": answered, "declined": +declined}
    Path(os.environ["YOKE_TALLY"]).write_text(json.dumps(tally))
