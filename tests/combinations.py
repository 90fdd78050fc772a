"""Sharing many combinations between the quick tests and the slow ones."""

import itertools

import pytest


def crossed(first, *others):
    """Every combination, of which the quick tests take one for each of the first list's values."""
    quick = [
        (value, *(each[(at + at // len(each) * n) % len(each)] for n, each in enumerate(others)))
        for at, value in enumerate(first)
    ]
    return [
        pytest.param(*case, marks=[] if case in quick else [pytest.mark.slow])
        for case in itertools.product(first, *others)
    ]
