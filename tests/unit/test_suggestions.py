"""What a user is told about a name that is not valid."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import unknown

METHODS = ["ndrpdr", "mrr", "soak", "reconf", "functional", "http", "bps"]


@pytest.mark.parametrize(
    ("name", "valid"),
    [("tcp", ["udp"]), ("back2back", METHODS), ("frameloss", METHODS), ("mpls", [f"block{n}" for n in range(40)])],
)
def test_another_word_gets_the_valid_names_and_no_guess(name, valid):
    assert str(unknown("name", name, valid)) == f"unknown name '{name}' (valid: {', '.join(sorted(valid))})"


@pytest.mark.parametrize(("name", "meant"), [("ndrpd", "ndrpdr"), ("saok", "soak"), ("MRR", "mrr"), ("gre", "GRE")])
def test_a_slip_gets_the_name_that_was_meant(name, meant):
    assert f"did you mean '{meant}'?" in str(unknown("name", name, [*METHODS, "GRE"]))
