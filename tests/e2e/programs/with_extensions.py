"""Runs pickled cases on a libonnxruntime with a library of operators, which can serve only one.

Usage: with_extensions.py RUNTIME OPERATORS CASES RESULTS
"""

import os
import pickle
import sys
from pathlib import Path

from ort_api import OrtApi, StatusError

runtime, operators, cases, results = map(Path, sys.argv[1:])
api = OrtApi(runtime)
api.do(228, options := api.make(10), bytes(operators))


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except StatusError as error:
        return str(error)


def outcomes(model, feeds, outputs):
    session = api.session(model, options)
    found = [outcome(api.run, session, feed, outputs) for feed in feeds]
    api.call(95, session)
    return found


listed = pickle.loads(cases.read_bytes())
results.write_bytes(pickle.dumps({name: outcome(outcomes, *case) for name, case in listed.items()}))
os._exit(0)  # The operators' library frees its domains after the real runtime has gone.
