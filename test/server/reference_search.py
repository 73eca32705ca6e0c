"""The default parser and the kinds of match, written from the manual and not from src/text."""

import itertools
import re
import unicodedata


def _kind(character):
    category = unicodedata.category(character)
    if unicodedata.name(character, "").startswith(("CJK UNIFIED", "CJK COMPATIBILITY IDEOGRAPH")):
        return "h"
    if category == "Nd":
        return "d"
    return "l" if category[0] in "LM" else "." if character == "." else " "


def tokens(text):
    kinds = text.translate({ord(character): _kind(character) for character in set(text)})
    spans = re.finditer(r"d+(?:\.d+(?![dl]))+|[dl]+|h", kinds)
    lower = text.translate({ord(character): character.lower()[0] for character in set(text)})
    return [lower[span.start():span.end()] for span in spans]


def _has_phrase(row, query, slop, ordered, last_is_prefix=False):
    places = [[place for place, token in enumerate(row) if token == word] for word in query]
    if last_is_prefix:
        places[-1] = [place for place, token in enumerate(row) if token.startswith(query[-1])]
    for choice in itertools.product(*places):
        shifts = [place - number for number, place in enumerate(choice)]
        if (len(set(choice)) == len(choice) and max(shifts) - min(shifts) <= slop
                and (not ordered or list(choice) == sorted(choice))):
            return True
    return False


def matcher(kind, text):
    """A function that takes a row's tokens."""
    if kind == "regexp":
        return lambda row: text != "" and any(re.search(text.lower(), token) for token in row)
    slop = re.fullmatch(r"(.*) ~(\d+)(\+?)", text, re.DOTALL) if kind == "phrase" else None
    query = tokens(slop[1] if slop else text)
    if not query:
        return lambda row: False
    if kind == "any":
        return lambda row: not set(query).isdisjoint(row)
    if kind == "all":
        return lambda row: set(query).issubset(row)
    if slop:
        return lambda row: _has_phrase(row, query, int(slop[2]), ordered=slop[3] == "+")
    return lambda row: _has_phrase(row, query, 0, True, last_is_prefix=kind == "phrase_prefix")
