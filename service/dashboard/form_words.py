"""A refusal in the words of the form that was sent."""

from collections.abc import Mapping

from pydantic import ValidationError

from service.base.errors import Refusal


def in_form_words(error: ValidationError | Refusal, labels: Mapping[str, str]) -> str:
    """`labels` has the page's name for each of the API's."""
    if isinstance(error, Refusal):
        field, _, rest = str(error).partition(": ")
        return f"“{labels[field]}” {rest}." if field in labels else str(error)
    sentences = []
    for each in error.errors():
        label = labels.get(str(each["loc"][0]), "This") if each["loc"] else "This"
        message = each["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
        sentences.append(f"“{label}” {message.partition(', unable to parse')[0]}.")
    return " ".join(dict.fromkeys(sentences))
