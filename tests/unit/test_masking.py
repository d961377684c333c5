"""A `command` generator's environment reaches no message."""

import json
import sys
from contextlib import ExitStack

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request
from ansible_collections.dataplane.bench.plugins.module_utils.generators.masking import MASK, masked
from ansible_collections.dataplane.bench.plugins.module_utils.generators.registry import make_generator
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.text("XYZ\\'\"\n é€", max_size=600).map(lambda middle: f"XY{middle}YZ"),
    st.sampled_from([str, repr, json.dumps, lambda text: repr(text.encode()), lambda text: text[:40]]),
)
def test_a_value_is_hidden_however_it_is_printed(value, printed):
    assert not set("XYZ") & set(masked(f"token {printed(value)} refused", {"TOKEN": value}))


def test_a_short_value_is_hidden_only_where_it_stands_for_itself():
    assert masked("PORT=0: 0 of 100 in 0.5 s", {"PORT": "0"}) == f"PORT={MASK}: 0 of 100 in 0.5 s"
    assert masked("pin 123, error 41234", {"PIN": "123"}) == f"pin {MASK}, error 41234"


@pytest.mark.parametrize("show", ["print(token)", "sys.exit(token)"])
def test_a_long_odd_value_that_the_program_prints_is_hidden(show):
    argv = [sys.executable, "-Sc", f"import os, sys; token = 'no licence for ' + os.environ['TOKEN']; {show}"]
    generator = make_generator({"type": "command", "argv": argv, "env": {"TOKEN": "Q\\Z" * 400}}, None)
    with ExitStack() as cleanup, pytest.raises(BenchError, match=r"no licence for \*{8}") as caught:
        generator.open(cleanup)
        generator.send(Request(1000, 1, 0), lambda: None)
    assert not set("QZ") & set(str(caught.value))


@pytest.mark.parametrize("env", [["TOKEN=hunter2"], "TOKEN=hunter2", {"TOKEN=hunter2": None}, {"TOKEN": "hunter2\0"}])
def test_an_environment_of_the_wrong_shape_is_refused_and_not_shown(env):
    with pytest.raises(BenchError, match=r"generator\.env") as caught:
        make_generator({"type": "command", "argv": ["true"], "env": env}, None)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("value", "printed"),
    [("https://admin:Q7Z9@tester", "Q7Z9"), ("https://admin:Q%40Z9@tester", "Q@Z9"), ("user=a;key=Q:Z@9", "Q:Z@9")],
)
def test_a_short_password_within_a_value_is_hidden(value, printed):
    assert masked(f"wrong: {printed}.", {"LOGIN": value}) == f"wrong: {MASK}."


@pytest.mark.parametrize("arguments", [["--password", "Q\\Z79"], ["--password=Q7Z9"], ["--login", "admin:Q:Z@9"]])
def test_arguments_that_the_program_repeats_are_hidden(arguments):
    script = "import sys; sys.exit(f'unknown arguments: {sys.argv[1:]}')"
    generator = make_generator({"type": "command", "argv": [sys.executable, "-Sc", script, *arguments]}, None)
    with ExitStack() as cleanup, pytest.raises(BenchError, match="unknown arguments") as caught:
        generator.open(cleanup)
        generator.send(Request(1000, 1, 0), lambda: None)
    assert not set("QZ") & set(str(caught.value))
