"""`help()` is enough for what users call."""

import doctest
import inspect

import pytest

import experiments
import tetrisai

PUBLIC = {name: getattr(home, name) for home in (tetrisai, experiments) for name in home.__all__}


@pytest.mark.parametrize("module", [tetrisai, tetrisai.board, tetrisai.player])
def test_the_examples_in_docstrings_are_true(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_every_public_class_function_and_method_has_a_docstring():
    methods = {
        f"{owner}.{name}": member
        for owner, thing in PUBLIC.items()
        for name, member in vars(thing).items()
        if inspect.isroutine(member) and not name.startswith("_")
    }
    assert [name for name, thing in (PUBLIC | methods).items() if not thing.__doc__] == []
