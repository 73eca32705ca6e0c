"""The default parser and the kinds of match, written from the manual and not from src/text."""

import itertools
import re
import unicodedata


def _kind(character):
    category = unicodedata.category(character)
    if category == "So" or unicodedata.name(character, "").startswith("CJK UNIFIED"):
        return "h"
    if category == "Nd":
        return "d"
    return "l" if category[0] in "LM" else "." if character == "." else " "


def words(text):
    kinds = text.translate({ord(character): _kind(character) for character in set(text)})
    spans = re.finditer(r"d+(?:\.d+(?![dl]))+|[dl]+|h", kinds)
    lower = _lower(text)
    return [lower[span.start():span.end()] for span in spans]


def _lower(text):
    return text.translate({ord(sign): sign.lower()[0].replace("ı", "i") for sign in set(text)})


def _normal(text):
    return unicodedata.normalize("NFKC", _lower(text).casefold())


def readings(text):
    """The words of each, for text without escapes."""
    plain = "".join(" " if unicodedata.category(sign) == "So" else sign for sign in text)
    return [words(reading) for reading in {text, plain, _normal(text), _normal(plain)}]


def _has_sequence(row, query, last_is_prefix=False):
    """Dots are only in numbers, whose parts count as words unless the query joins them."""
    pattern = "[ .]".join(map(re.escape, query))
    if last_is_prefix:
        pattern = re.sub(r"\\\.(\d+)$", r"(\\.\1| \1\\d*[^ .\\d])", pattern)
    return re.search(f"[ .]{pattern}{'' if last_is_prefix else '[ .]'}", f" {' '.join(row)} ")


def _has_near(row, query, slop, ordered):
    places = [[place for place, word in enumerate(row) if _has_sequence([word], [wanted])]
              for wanted in query]
    for choice in itertools.product(*places):
        shifts = [place - number for number, place in enumerate(choice)]
        if (len(set(zip(choice, query))) == len(choice) and max(shifts) - min(shifts) <= slop
                and (not ordered or list(choice) == sorted(set(choice)))):
            return True
    return False


def _matches(kind, query, slop, row):
    if kind in ("any", "all"):
        return {"any": any, "all": all}[kind](
            any(_has_sequence(reading, [word]) for reading in row) for word in query)
    return any(_has_sequence(reading, query, kind == "phrase_prefix")
               or (slop and _has_near(reading, query, int(slop[2]), ordered=slop[3] == "+"))
               for reading in row)


def matcher(kind, text):
    """A function that takes a row's readings."""
    if kind == "regexp":
        return lambda row: text != "" and any(
            re.search(text.lower(), token)
            for reading in row for word in reading for token in [word, *word.split(".")])
    slop = re.fullmatch(r"(.*) ~(\d+)(\+?)", text, re.DOTALL) if kind == "phrase" else None
    text = slop[1] if slop else text
    queries = {tuple(words(reading)) for reading in (text, _normal(text))} - {()}
    return lambda row: any(_matches(kind, query, slop, row) for query in queries)
