"""Compares Kilonet with other runtimes, on models that a seed gives and on ONNX's own cases.

    build/venv/bin/python -m tests.differential tflite 0 1000

Each of `FORMATS` is a module here, whose `generate(rng)` makes a model and records its outputs.
"""

FORMATS = ("tflite", "keras", "onnx", "loops")
