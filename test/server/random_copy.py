"""Random tables, and input for COPY that is mostly good and sometimes bad."""

import json
import struct

WORDS = ["", " ", "a", "GET /", "ü", "日本", "😀", '"', "'", ",", "|", "\t", "\n", "\r", "\r\n", "\\",
         "\\N", "\\.", "NULL", "x" * 70]
NUMBERS = ["0", "-0", "7", "-1", "0.00", "-0.0", "1.50", "12345.678", "0.0001", "10000", "1e3",
           "1E+2", "1.5e-7", "0e10", "0e-70", "1e63", "1e-63", "9223372036854775807", "99.995",
           "-9223372036854775808", "123456789012345678901234", "0.12345678901234567", "100000000"]
ODD_NUMBERS = ["+1", " 1", "1 ", "01", ".5", "5.", "1e", "-", "", "NaN", "-inf", "Infinity", "0x10",
               "1e-40", "1e-320", "1e400", "1e39", "1e-46", "32768", "2147483648", "1_0", "nan(1)"]
ODD_TIMES = ["epoch", "infinity", "2026-02-29 00:00:00", "2024-02-29 24:00:00", "2026-01-01 01:02",
             "2026-01-01 23:59:60", "0000-01-01 00:00:00", "0001-01-01 00:00:00+15:59", "2026-1-2",
             "9999-12-31 23:59:59.9999999-15", "2026-01-01 00:00:00+16", "2026-01-01 00:00:00.",
             "2026-01-01 00:00:00 UTC", "2026-13-01 00:00:00", "2026-03-29 02:30:00", "2026-04-31",
             "2026-01-01t00:00:00z", "2026-01-01 00:00:00+01:60", "1582-10-10 00:00:00"]
ODD_JSON = ["", "{", "[1,]", '{"a":1,}', '{"a" 1}', "01", "1.", "-", "tru", "truex", "nul", "[1 2]",
            '"\\u0000"', '"\\ud800"', '"\\udc00\\ud800"', '"\\x"', '"\t"', '"a', "{} {}", "1e999",
            '"\\u12"', "[" * 80 + "]" * 80, '{"a":1,"a":{"b":2},"":3}', ' [ 1 ,\n"\\/" ] ', "\f1"]


def words(random):
    return "".join(random.choices(WORDS, k=random.choice([0, 1, 1, 2, 5])))


def document(random, depth=0):
    kind = random.randrange(6 if depth < 3 else 4)
    count = random.choice([0, 1, 2, 3, 5, 40 if depth == 0 else 2])
    if kind == 0:
        return random.choice(NUMBERS)
    if kind == 1:
        return random.choice(["true", "false", "null"])
    if kind < 4:
        return json.dumps(words(random), ensure_ascii=kind == 2)
    if kind == 4:
        return "[" + ", ".join(document(random, depth + 1) for _ in range(count)) + "]"
    return "{" + ",".join(f"{json.dumps(words(random))}:{document(random, depth + 1)}"
                          for _ in range(count)) + "}"


def day(random):
    year = random.choice([1999, 2000, 2026])
    return f"{year}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"


def moment(random):
    fraction = "".join(random.choices("0059", k=random.choice([0, 1, 3, 6, 7, 9, 12])))
    return (f"{day(random)}{random.choice(' T')}{random.randrange(24):02}:07:59"
            f"{'.' * bool(fraction)}{fraction}"
            f"{random.choice(['', 'Z', '+00', '-08', '+0530', '-03:30'])}")


def uuid(random):
    digits = f"{random.getrandbits(128):032x}"
    return random.choice([digits, digits.upper(), "-".join(
        [digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])])


def integers(bits):
    return lambda random: str(random.choice(
        [random.randint(-9, 9), random.randrange(-2 ** bits, 2 ** bits), -2 ** bits]))


def floats(random):
    return random.choice(["0", "-0", "50.10", "1e10", repr(random.uniform(-1, 1)), "16777217"])


# For each type: a maker of good values, and values that are odd or bad.
TYPES = {
    "bool": (lambda random: random.choice(["t", "f", "true", "false", "0", "1"]), ["on", "T", "2"]),
    "int2": (integers(15), ODD_NUMBERS),
    "int4": (integers(31), ODD_NUMBERS),
    "int8": (integers(63), ODD_NUMBERS + NUMBERS),
    "float4": (floats, ODD_NUMBERS + NUMBERS),
    "float8": (floats, ODD_NUMBERS + NUMBERS),
    "numeric": (lambda random: random.choice(NUMBERS), ODD_NUMBERS),
    "numeric(7, 2)": (lambda random: random.choice(NUMBERS[:12]), NUMBERS + ["99999.995"]),
    "numeric(2, 4)": (lambda random: random.choice(["0", "0.001", "0.0099"]), NUMBERS + ["0.01"]),
    "numeric(4, -2)": (lambda random: random.choice(NUMBERS[:12]), NUMBERS),
    "date": (day, ODD_TIMES),
    "timestamp": (moment, ODD_TIMES),
    "timestamptz": (moment, ODD_TIMES),
    "timestamptz(3)": (moment, ODD_TIMES),
    "text": (words, ["y" * 70000]),
    "varchar(3)": (lambda random: random.choice(["", "abc", "üüü", "ab    "]), ["abcd"]),
    "char(3)": (lambda random: random.choice(["", "abc", "ü"]), ["abcd"]),
    "bytea": (lambda random: "\\x" + random.randbytes(random.randrange(4)).hex(),
              ["\\x1", "\\xzz", "abc", "\\x 01", ""]),
    "uuid": (uuid, ["{" + "0" * 32 + "}", "0" * 36, "g" * 32, ""]),
    "json": (document, ODD_JSON),
    "jsonb": (document, ODD_JSON),
    "inet": (lambda random: f"10.0.0.{random.randrange(256)}", ["10"]),
    "int[]": (lambda random: random.choice(["{}", "{1,NULL}"]), ["{"]),
    "public.positive": (lambda random: str(random.randint(1, 9)), ["0", None]),
}
DOMAIN = "CREATE DOMAIN public.positive AS int NOT NULL CHECK (VALUE > 0)"


def random_rows(random, types, count, oddities):
    """Values repeat, as they do in logs."""
    pools = [[TYPES[name][0](random) for _ in range(min(count, 40))]
             + [None] * (0 if name == "public.positive" else random.choice([0, 5]))
             for name in types]
    rows = [[random.choice(pool) for pool in pools] for _ in range(count)]
    for _ in range(oddities):
        column = random.randrange(len(types))
        random.choice(rows)[column] = random.choice(TYPES[types[column]][1])
    return rows


class Delimited:
    """A random set of COPY's options for text or CSV, and input that is written under them."""

    def __init__(self, random, names):
        self.random = random
        self.is_csv = random.random() < 0.6
        self.delimiter = random.choice(",|\t")
        self.null = random.choice(["", "NULL", "\\N"])
        self.line_end = random.choice(["\n", "\n", "\n", "\r\n", "\r\n", "\r"])
        self.quote, self.escape = random.choice(['""', '""', '"\\', "''", "'\""])
        header = random.choice(["false", "false", "true", "match"])
        self.header = [] if header == "false" else [names]
        options = {"delimiter": self.delimiter, "null": self.null}
        if self.is_csv:
            options |= {"format": "csv", "quote": self.quote, "escape": self.escape}
        self.options = ", ".join(
            [f"header {header}"] + [f"{name} $${text}$$" for name, text in options.items()]
            + [f"{name} ({random.choice(names)})" for name in ["force_null", "force_not_null"]
               if self.is_csv and random.random() < 0.1])

    def write(self, rows):
        spellings = {}
        return "".join(
            self.delimiter.join(spellings.get(text) or spellings.setdefault(text, self._spell(text))
                                for text in row) + self.line_end
            for row in self.header + rows).encode()

    def _spell(self, text):
        if text is None:
            return self.null
        return self._quoted(text) if self.is_csv else "".join(map(self._escaped, text))

    def _quoted(self, text):
        is_plain = not set(text) & {self.delimiter, self.quote, "\n", "\r"}
        cut = self.random.choice([0, len(text) // 2, len(text)]) if is_plain else 0
        if cut == len(text) and text not in (self.null, "\\."):
            return text
        return text[:cut] + self.quote + "".join(
            self.escape * (letter in (self.quote, self.escape)) + letter
            for letter in text[cut:]) + self.quote

    def _escaped(self, letter):
        if self.random.random() < 0.02:
            form = self.random.choice(["\\{:03o}", "\\x{:02x}"])
            return "".join(form.format(byte) for byte in letter.encode())
        return {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t",
                self.delimiter: "\\" + self.delimiter}.get(letter, letter)


def damage(random, data):
    at = random.choice([random.randint(0, len(data)), data.rfind(b"\n", 0, len(data) // 2) + 1,
                        len(data), max(len(data) - 1, 0)])
    insert = random.choice([
        b"", b"\n", b"\r", b"\r\n", b'"', b"'", b",", b"\t", b"\\", b"\\\n", b"\\.", b"\\.\n",
        b"\0", b"\\.\r\n", b"\xff", b"\xc3", b"\xed\xa0\x80", b"\\xff", b"\\0",
        struct.pack(">i", -2)])
    rest = random.choice([at, at, at + 1, len(data)])
    return data[:at] + insert + data[rest:]
