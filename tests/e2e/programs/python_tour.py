"""Uploads a model without its weights, downloads a header and a library, and runs the model.

Usage: python_tour.py PRODUCT TARGET MODEL, where the model adds 1, 2, 3 and 4 to its input.
"""

import sys

import numpy as np

import opkiln

product, target, model = sys.argv[1:]
with opkiln.Client() as client:
    client.upload(product, model, no_weights=True)
    header = client.header(product, ort_version="1.21")
    manifest = client.build(product, "libopkiln", target=target)
assert "(kOnnxDomain, Add, Input, 0, float);" in header
assert manifest.members[0].without_weights

(result,) = opkiln.Session("libopkiln", model).run(None, {"x": np.ones(4, np.float32)})
print(result.tolist(), opkiln.__file__)
