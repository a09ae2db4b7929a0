from service.base.words import amount, attribute, rate, span, times


def test_a_range_below_zero_has_no_dash():
    assert span(-0.44, -0.15).replace("\N{MINUS SIGN}", "-") == "-0.4 to -0.1"
    assert span(3.2, 4) == "3.2\N{EN DASH}4.0"


def test_ratios_and_costs_are_said_as_people_say_them():
    assert [times(ratio) for ratio in (1.54, 2.2, 7.8, 23.4)] == ["1.5 times", "twice", "eight times", "23 times"]
    assert [amount(size, "stars") for size in (0.26, 0.04, 0.41)] == ["a quarter of a star", "0.04 stars", "0.4 stars"]
    assert amount(0.5, "points") == "0.5 points"
    assert [rate(share) for share in (0, 0.0003, 0.0412, 0.0999, 0.3417)] == ["0%", "<0.1%", "4.1%", "10%", "34%"]


def test_an_attribute_is_said_without_its_private_details():
    assert attribute("agent", "ann@example.com") == "with agent “[e-mail]”"
    assert attribute("build", "20260302") == "with build “20260302”"
    assert attribute("product", "B012345678") == "of B012345678"
