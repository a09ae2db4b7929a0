from service.base.words import span


def test_a_range_below_zero_has_no_dash():
    assert span(-0.44, -0.15).replace("\N{MINUS SIGN}", "-") == "-0.4 to -0.1"
    assert span(3.2, 4) == "3.2\N{EN DASH}4.0"
