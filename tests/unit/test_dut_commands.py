"""A user's commands for the device may hold a password, which no message repeats."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.measure.dut_commands import parse_dut_commands

SECRET = "correct-horse"
ECHO_AND_FAIL = ["sh", "-c", 'echo "refused: ${1#*[:p]}" >&2; exit 1', "login"]


def reset(given):
    return parse_dut_commands(given, ("reset", "change"))["reset"].run({"seconds": 3})


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"reset": ["false", SECRET]}, "dut_commands.reset failed"),
        ({"reset": [*ECHO_AND_FAIL, f"admin:{SECRET}"]}, "dut_commands.reset failed"),
        ({"reset": [*ECHO_AND_FAIL, f"-p{SECRET}"]}, "dut_commands.reset failed"),
        ({"reset": f"TOKEN={SECRET} true"}, "the program of dut_commands.reset is not installed"),
        ({"reset": f"true '{SECRET}"}, "open quote"),
        ({f"true {SECRET}": None}, "valid: change, reset"),
        ({"rest": f"true {SECRET}"}, "did you mean 'reset'"),
        (f"true {SECRET}", "must be a mapping"),
    ],
)
def test_an_error_names_the_command_and_never_quotes_it(given, said):
    with pytest.raises(BenchError, match=said) as caught:
        reset(given)
    assert SECRET not in str(caught.value)


def test_the_devices_own_words_are_kept():
    with pytest.raises(BenchError, match="No such file or directory"):
        reset({"reset": ["ls", f"/{SECRET}"]})


def test_a_command_gets_its_values_and_returns_its_output():
    assert reset({"reset": "echo {seconds} 'a b'"}) == "3 a b\n"


@pytest.mark.parametrize(
    ("argument", "printed"),
    [("admin:Q:Z@9", "Q:Z@9"), ("Q\\Z\\9", "Q\\\\Z\\\\9"), ("Q&Z/9", "Q%26Z%2F9"), ("login -pQ7Z9 reset", "Q7Z9")],
)
def test_a_password_is_hidden_though_it_holds_separators_or_is_escaped(argument, printed):
    command = parse_dut_commands({"reset": ["ssh", argument]}, ("reset",))["reset"]
    assert command.censor(f"refused {printed}.") == "refused ********."


def test_a_device_may_answer_in_another_encoding():
    assert reset({"reset": ["printf", "caf\\351"]}).startswith("caf")
