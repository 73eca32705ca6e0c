"""Seeded random calls of aggregates and window functions."""

from random_expressions import FAILING_FORMS, OPEN, ROUNDED, Value

ORDERED_KINDS = {"int", "wide", "real", "float", "numeric", "text", "line", "icu", "folded",
                 "padded", "time", "local", "date", "span"}
PLAIN = [
    Value("count(*)", "int"), Value("count(*)", "int"), Value("count({any})", "int"),
    Value("sum({int})", "wide"), Value("sum({wide})", "wide"), Value("avg({int})", "numeric"),
    Value("avg({wide})", "numeric"), Value("sum({real})", "float", OPEN),
    Value("avg({real})", "float", OPEN), Value("sum({numeric})", "numeric"),
    Value("avg({numeric})", "numeric"), Value("sum({span})", "span"), Value("avg({span})", "span"),
    Value("bool_and({bool})", "bool"), Value("bool_or({bool})", "bool"),
    Value("variance({int})", "numeric"), Value("stddev_pop({wide})", "numeric"),
    Value("bit_or({int})", "wide"), Value("bit_and({wide})", "wide"),
    Value("bit_xor({int})", "wide")]
OURS = [
    Value("last({text}, {time})", "text"), Value("first({int}, {time})", "int"),
    Value("last_not_null({wide}, {local})", "wide"), Value("approx_count_distinct({text})", "int"),
    Value("approx_count_distinct({wide})", "int"), Value("approx_percentile({int}, 0.9)", "float"),
    Value("counter_increase({int}, {time})", "float")]
DISTINCT = [Value("sum(DISTINCT {wide})", "wide"), Value("avg(DISTINCT {int})", "numeric"),
            Value("sum(DISTINCT {numeric})", "numeric", OPEN),
            Value("sum(DISTINCT {real})", "float", OPEN)]
ORDER_DEPENDENT = [Value(form, "float", ROUNDED) for form in [
    "stddev({real})", "var_pop({real})", "sum(abs({float}))", "avg(abs({float}))",
    "covar_pop({real}, {real})", "regr_sxx({int}, {real})", "regr_avgy({real}, {int})"]]
OTHERS = [Value("sum({int} ORDER BY {text})", "wide"),
          Value("rank(3) WITHIN GROUP (ORDER BY {int})", "int"),
          Value("percentile_disc(ARRAY[0.9, NULL, 0.1]) WITHIN GROUP (ORDER BY {int})", "array")]
FRACTIONS = ["0", "0.5", "0.5", "0.95", "0.333", "1", "«0.25::float8»", "NULL::float8"]
RANGE_OFFSETS = {"int": ["0", "2", "«500»"], "wide": ["1", "9223372036854775807"],
                 "real": ["0.25", "30"], "numeric": ["0.5", "2"], "date": ["'1 day'"],
                 "time": ["'37 s'", "'1 day'"], "local": ["'1 h'"], "span": ["'1 min'"]}
COUNT = Value("count(*)", "int")


class Aggregates:
    """Draws calls over `expressions`, and adds what it drew to the set `shapes`."""

    def __init__(self, expressions, shapes):
        self.expressions = expressions
        self.random = expressions.random
        self.shapes = shapes

    def aggregate(self, may_round=False):
        shape, draw = self.random.choice([
            *[("plain aggregate", self._plain)] * 6, *[("distinct aggregate", self._distinct)] * 2,
            *[("ordered-set aggregate", self._ordered_set)] * 2,
            ("collection", self._collection),
            ("our aggregate", lambda: self.expressions.one_of(OURS))])
        if self.random.random() < 0.02:
            shape, draw = "other aggregate", lambda: self.expressions.one_of(OTHERS)
        elif may_round and self.random.random() < 0.1:
            shape, draw = "plain aggregate", lambda: self.expressions.one_of(ORDER_DEPENDENT)
        self.shapes.add(shape)
        call = self._filtered(draw() or COUNT)
        return Value(f"md5(({call.sql})::text)", "text") if shape == "collection" else call

    def failing_aggregate(self):
        if argument := self.expressions.one_of(FAILING_FORMS):
            call = Value(f"max({argument.sql})", argument.kind).as_one_of_its_equals()
            return self._filtered(call)
        return COUNT

    def window_call(self, unique_key, is_small):
        """PostgreSQL takes quadratic time for most frames, so they need an input that is small."""
        partition = self._keys(0, 2)
        order = self._keys(0, 2)
        total_order = order + unique_key

        def over(call, keys, frame=""):
            clauses = [f"PARTITION BY {', '.join(key.sql for key in partition)}"] * bool(partition)
            if keys:
                clauses.append("ORDER BY " + ", ".join(
                    key.sql + self.expressions.direction() for key in keys))
            return Value(f"{call.sql} OVER ({' '.join([*clauses, frame]).strip()})", call.kind,
                         call.defined)

        def of_value(*forms):
            value = self.expressions.value()
            return Value(self.random.choice(forms).replace("{}", value.sql), value.kind,
                         value.defined)

        shape = self.random.choice(["ranking", "numbering", "lag", *["frame"] * 4])
        self.shapes.add(shape)
        if shape == "ranking":
            return over(self.random.choice([
                Value("rank()", "int"), Value("dense_rank()", "int"),
                Value("percent_rank()", "float"), Value("cume_dist()", "float")]), order)
        if shape == "numbering":
            return over(Value(self.random.choice(["row_number()", "ntile(7)"]), "int"), total_order)
        if shape == "lag":
            return over(of_value("lag({})", "lead({})", "lag({}, 3)", "lead({}, «2», {})",
                                 "lag({}, -1)", "lead({}, 0)", "lag({}, 9000)"), total_order)
        call = self._filtered(self._plain())
        unit = self.random.choice(["ROWS", "ROWS", "RANGE", "GROUPS", ""])
        if unit == "ROWS":
            if self.random.random() < 0.3:
                call = of_value("first_value({})", "last_value({})", "nth_value({}, 2)")
            return over(call, total_order, self._frame(unit, ["0", "1", "«3»", "9"], is_small))
        if not unit or not order:
            return over(call, order)
        if unit == "GROUPS":
            return over(call, order, self._frame(unit, ["0", "1", "2"], is_small))
        offsets = RANGE_OFFSETS.get(order[0].kind)
        return over(call, order[:1] if offsets else order, self._frame(unit, offsets, is_small))

    def _frame(self, unit, offsets, is_small):
        bounds = ["UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW", "{} FOLLOWING",
                  "UNBOUNDED FOLLOWING"]
        places = [(start, end) for start in range(4) for end in range(max(start, 1), 5)
                  if (offsets or not {start, end} & {1, 3})
                  and (is_small or start == 0 or (unit == "ROWS" and end < 4))]
        places = self.random.choice(places)
        start, end = (bounds[at].format(self.random.choice(offsets or [""])) for at in places)
        self.shapes.add(f"{unit} frame")
        exclusion = ""
        if is_small and self.random.random() < 0.3:
            self.shapes.add("frame exclusion")
            exclusion = " EXCLUDE " + self.random.choice(["CURRENT ROW", "GROUP", "TIES"])
        return f"{unit} BETWEEN {start} AND {end}{exclusion}"

    def _keys(self, least, most):
        keys = self.expressions.values(least, most)
        self.shapes.update(f"{key.kind} key" for key in keys)
        return keys

    def _filtered(self, call):
        if self.random.random() < 0.8:
            return call
        return Value(f"{call.sql} FILTER (WHERE {self.expressions.condition()})", call.kind,
                     call.defined)

    def _plain(self):
        value = self.expressions.value()
        if value.kind in ORDERED_KINDS and self.random.random() < 0.4:
            extreme = self.random.choice(["min", "max"])
            return Value(f"{extreme}({value.sql})", value.kind).as_one_of_its_equals()
        return self.expressions.one_of(PLAIN)

    def _distinct(self):
        if self.random.random() < 0.25:
            return self.expressions.one_of(DISTINCT)
        keys = ", ".join(key.sql for key in self._keys(1, self.random.choice([1, 1, 3])))
        return Value(f"count(DISTINCT ({keys}))", "int")

    def _collection(self):
        """Its last sort key is the value, which has one spelling, so that ties do not show."""
        value = self.expressions.one_of(
            [Value(f"{{{kind}}}", kind) for kind in ["int", "wide", "text", "icu", "time", "uuid"]])
        if not value:
            return None
        function = self.random.choice(["array_agg({} {})", "jsonb_agg({} {})"] + [
            "string_agg({}, ', ' {})", "string_agg({}, NULL {})"] * (value.kind in ("text", "icu")))
        is_distinct = self.random.random() < 0.3
        keys = [value] if is_distinct else [*self._keys(0, 2), value]
        order = ", ".join(key.sql + self.expressions.direction() for key in keys)
        return Value(function.format("DISTINCT " * is_distinct + value.sql, f"ORDER BY {order}"),
                     "text")

    def _ordered_set(self):
        fraction = self.random.choice(FRACTIONS)
        descending = self.random.choice(["", "", " DESC"])
        if self.random.random() < 0.4:
            return self.expressions.one_of([
                Value(f"percentile_cont({fraction}) WITHIN GROUP (ORDER BY {operand}{descending})",
                      "float", OPEN) for operand in ["{int}", "{wide}", "{float}"]])
        (value,) = self._keys(1, 1)
        call = self.random.choice(["mode()", f"percentile_disc({fraction})"])
        return Value(f"{call} WITHIN GROUP (ORDER BY {value.sql}{descending})",
                     value.kind).as_one_of_its_equals()
