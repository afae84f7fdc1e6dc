"""The terms of a text, in any script."""

import re

# Chinese and Japanese put no spaces between words.
UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
# Python does not count the vowel signs of Hebrew, Arabic and Indic scripts as letters.
_LETTER = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
# A word of two letters or more that is no part of "hasn't" or "I've".
_WORD = re.compile(rf"(?<!['\u2019])(?<!{_LETTER}){_LETTER}{{2,}}+(?!['\u2019]t)")


def terms_of(text: str) -> list[str]:
    """Return a text's words or, where it has no spaces, each two characters in turn."""
    if text.isascii():
        return _WORD.findall(text)
    pairs = [
        run[i : i + 2]
        for run in UNSPACED.findall(text)
        for i in range(max(len(run) - 1, 1))
    ]
    return _WORD.findall(UNSPACED.sub(" ", text)) + pairs


# The settings with which scikit-learn's vectorizers find these terms.
TERMS = {"tokenizer": terms_of, "token_pattern": None}
