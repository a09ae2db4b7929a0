"""Count a JSON text's values without parsing it, since parsing `{}` turns 3 bytes into 70."""

import re

_UP_TO_A_VALUE = r'(?:[^"\[{,]++|"(?:[^"\\]++|\\.)*+")*+[\[{,]'


def has_more_values(text: str, most: int) -> bool:
    """Each value but the outermost follows a comma or an opening bracket that is not in a string."""
    could_have = len(text) > most and sum(map(text.count, "[{,")) > most
    return could_have and re.match(f"(?:{_UP_TO_A_VALUE}){{{most + 1}}}+", text, re.DOTALL) is not None
