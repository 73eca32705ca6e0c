"""Seeded random queries on the awkward tables: operators of every shape, nested in each other.

Every relation knows columns that tell its rows apart, and these break the ties wherever an order
decides the answer. An expression that can fail stands only where any plan must evaluate it.
"""

import itertools
import re
from dataclasses import dataclass, replace

from awkward_tables import ADDED_COLUMN, COLUMNS, ROW_COUNT
from random_aggregates import Aggregates
from random_expressions import FAILING_FORMS, ROUNDED, Expressions, Value

# A query that has none of these shapes must run in the engine as a whole.
LEFT_TO_POSTGRES = {"lateral", "correlated subquery", "NOT IN", "other aggregate",
                    "join without keys", "json key", "doc key", "array key", "folded key"}
FEW_ROWS = 300
_PARAMETER = re.compile("«(.*?)»")


@dataclass(frozen=True)
class Source:
    """What can follow FROM."""
    sql: str
    columns: list
    unique_key: list
    most_rows: int


@dataclass(frozen=True)
class Select:
    """The columns are expressions over what `rest`, the text from FROM on, provides."""
    columns: list
    unique_key: list
    most_rows: int
    rest: str
    head: str = "SELECT"
    is_ordered: bool = False
    can_be_sorted: bool = True


@dataclass(frozen=True)
class Query:
    template: str
    columns: list
    is_ordered: bool
    shapes: set

    @property
    def must_run_in_engine(self):
        return not self.shapes & LEFT_TO_POSTGRES

    def on(self, choose_table, vacant="vacant"):
        """The text, with its parameters still marked."""
        text = self.template.replace("<vacant>", vacant)
        return re.sub("<table>", lambda _: choose_table(), text)


def with_constants(text):
    return _PARAMETER.sub(r"\1", text)


def with_parameters(text):
    """The text for PREPARE, and the arguments for EXECUTE."""
    arguments = list(dict.fromkeys(_PARAMETER.findall(text)))

    def parameter(match):
        return f"${arguments.index(match[1]) + 1}::{match[1].partition('::')[2] or 'int'}"

    return _PARAMETER.sub(parameter, text), arguments


def listed(values):
    return ", ".join(value.sql for value in values)


def different(values):
    return list({value.sql: value for value in values}.values())


class RandomQueries:
    """Draws one query."""

    def __init__(self, generator):
        self.random = generator
        self.shapes = set()
        self._numbers = itertools.count(1)
        self._outer_value = None  # What the scans of a correlated subquery may refer to.

    def query(self):
        if self.chance(0.15):
            select = self.failing(self.source(self.pick(0, 0, 1, 2)))
        else:
            source = self.source(self.pick(0, 0, 1, 1, 1, 2, 2, 3))
            select = self.pick(
                self.project, self.distinct, self.distinct_on, self.windowed, self.windowed,
                *[lambda source: self.grouped(source, may_round=True)] * 5)(source)
            if select.can_be_sorted and self.chance(0.5):
                select = self.sorted(select)
        return Query(self.text_of(select), select.columns, select.is_ordered, self.shapes)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def over(self, columns):
        return Expressions(self.random, columns)

    def compared(self, keys):
        self.shapes.update(f"{key.kind} key" for key in keys)
        return keys

    def text_of(self, select):
        columns = ", ".join(f"{column.sql} AS c{place}"
                            for place, column in enumerate(select.columns, 1))
        return f"{select.head} {columns} {select.rest}"

    def nested(self, select):
        alias = f"s{next(self._numbers)}"
        renamed = [replace(column, sql=f"{alias}.c{place}")
                   for place, column in enumerate(select.columns, 1)]
        places = [column.sql for column in select.columns]
        return Source(f"({self.text_of(select)}) {alias}", renamed,
                      [renamed[places.index(key.sql)] for key in select.unique_key],
                      select.most_rows)

    def from_where(self, source, *conditions):
        if self.chance(0.2):
            conditions += (self.over(source.columns).lenient_condition(),)
        return f"FROM {source.sql}" + " WHERE " * bool(conditions) + " AND ".join(conditions)

    # Sources

    def source(self, depth, most_rows=None):
        if depth <= 0:
            return self.table(most_rows)
        operator = self.pick(self.project, self.distinct, self.distinct_on, self.grouped,
                             self.grouped, self.windowed, self.windowed, None, None, None, None,
                             None, None, None, None)
        if operator:
            select = operator(self.source(depth - 1))
            if select.can_be_sorted and self.chance(0.2):
                select = self.sorted(select)
            source = self.nested(select)
        else:
            source = self.pick(*[self.join] * 8, *[self.semi_join] * 4, self.first_of_each,
                               self.first_of_each, self.object_keys, self.elements,
                               self.listed_subquery, self.listed_subquery, self.lateral,
                               self.lateral, self.correlated, *[self.set_operation] * 2)(depth - 1)
        return self.at_most(source, most_rows) if most_rows else source

    def table(self, most_rows=None, name="<table>"):
        alias = f"t{next(self._numbers)}"
        columns = [Value(f"{alias}.{column}", kind) for column, _, kind in [*COLUMNS, ADDED_COLUMN]]
        name = "<vacant>" if self.chance(0.01) else name
        rows = most_rows or self.pick(ROW_COUNT, ROW_COUNT, 3000, FEW_ROWS)
        expressions = self.over(columns)
        draw = expressions.condition if rows == ROW_COUNT else expressions.lenient_condition
        conditions = [draw() for _ in range(self.pick(0, 0, 0, 0, 0, 1, 1, 1, 2))]
        if rows < ROW_COUNT:
            first = self.pick(0, 8100, ROW_COUNT - rows, self.random.randrange(ROW_COUNT - rows))
            conditions.append(self.pick(f"id BETWEEN {first + 1} AND {first + rows}",
                                        f"id % {-(-ROW_COUNT // rows)} = 1"))
        if self._outer_value and self.chance(0.7):
            conditions.append(f"{self.pick('tag =', 'small <', 'id % 9 <>')} {self._outer_value}")
        if conditions:
            name = f"(SELECT * FROM {name} {alias} WHERE {' AND '.join(conditions)})"
        return Source(f"{name} {alias}", columns, columns[:1], rows)

    def other_side(self, depth, most_rows=None):
        if self.chance(0.25):
            self.shapes.add("heap input")
            return self.table(most_rows, "heap")
        return self.source(self.random.randint(0, depth), most_rows)

    def at_most(self, source, rows):
        if source.most_rows <= rows:
            return source
        return self.nested(self.sorted(self.project(source), rows))

    def equal_keys(self, left, right):
        """Pairs of values that can be compared, one of each side. There may be none."""
        pairs = []
        for _ in range(self.pick(1, 1, 1, 2)):
            # Two columns have values in common more often than an expression and a column.
            values = self.over(left.columns).values(0, 1) * self.chance(0.5)
            values += self.random.sample(left.columns, len(left.columns))
            others = self.over(right.columns).columns
            for value in values:
                family = next((kinds for kinds in [{"int", "wide"}, {"real", "float"},
                                                   {"text", "line"}] if value.kind in kinds),
                              {value.kind})
                alike = [other for other in others if other.kind in family]
                namesakes = [other for other in alike
                             if other.sql.partition(".")[2] in value.sql and self.chance(0.9)]
                if alike and "SELECT" not in value.sql:
                    pairs.append(self.compared([value, self.pick(*namesakes or alike)]))
                    break
        return pairs

    def matching(self, left, right, pairs):
        conditions = [f"{one.sql} = {other.sql}" for one, other in pairs]
        if not pairs:
            self.shapes.add("join without keys")
        elif self.chance(0.35):
            self.shapes.add("join filter")
            conditions.append(self.over(left.columns + right.columns).lenient_condition())
        return " AND ".join(conditions) or "true"

    def join(self, depth):
        form = self.pick("many to many", "many to one", "near keys")
        kind = self.pick("INNER", "INNER", "LEFT", "RIGHT", "FULL")
        self.shapes.add(f"{kind} join")
        # Only a full join can have two rows whose keys are all NULL.
        as_side = self.marked if kind == "FULL" else lambda source: source
        if form == "near keys":
            left, right = self.table(), self.other_side(0)
            one, other = self.pick(("id", "id"), ("trace", "trace"), ("big", "id"), ("at", "at"),
                                   ("id", "big"), ("tag", "id"))
            pairs = [[next(column for column in side.columns if column.sql.endswith(f".{name}"))
                      for side, name in [(left, one), (right, other)]]]
            rows = 3 * max(left.most_rows, right.most_rows)
        elif form == "many to one":
            left, groups = as_side(self.source(depth)), self.other_side(depth)
            pairs = self.equal_keys(left, groups)
            keys = different([other for _, other in pairs])
            right = self.nested(self.grouped(groups, keys=keys))
            places = [key.sql for key in keys]
            pairs = [(one, right.columns[places.index(other.sql)]) for one, other in pairs]
            rows = left.most_rows + right.most_rows
        else:
            few, many = self.pick((10, 3000), (100, FEW_ROWS))
            left, right = as_side(self.source(depth, many)), self.other_side(depth, few)
            pairs = self.equal_keys(left, right)
            rows = (left.most_rows + 1) * (right.most_rows + 1)
        sides = self.random.sample([left.sql, right.sql], 2)
        return Source(f"({sides[0]} {kind} JOIN {sides[1]} ON {self.matching(left, right, pairs)})",
                      left.columns + right.columns, left.unique_key + right.unique_key, rows)

    def marked(self, source):
        """With a key that tells each of its rows from an outer join's row of NULLs."""
        if any(key.sql.endswith(".id") for key in source.unique_key):
            return source
        key = [*source.unique_key, Value("1::int", "mark")]
        nested = self.nested(Select([*source.columns, *key], key, source.most_rows,
                                    f"FROM {source.sql}"))
        return replace(nested, columns=nested.columns[:len(source.columns)])

    def semi_join(self, depth):
        form = self.pick("IN", "EXISTS", "NOT EXISTS", "NOT EXISTS", "IN", "NOT IN")
        left = self.source(depth, 3000 if form == "NOT IN" else None)
        # With a further condition, each row may have to try all that have its key.
        right = self.other_side(depth, 100 if form != "IN" else None)
        pairs = self.equal_keys(left, right)
        self.shapes.add(form)
        if "EXISTS" in form or not pairs:
            condition = (f"{'NOT ' * ('NOT' in form)}EXISTS "
                         f"(SELECT FROM {right.sql} WHERE {self.matching(left, right, pairs)})")
        else:
            ours, theirs = zip(*pairs)
            condition = f"({listed(ours)}) {form} (SELECT {listed(theirs)} FROM {right.sql})"
        return self.nested(self.project(left, condition))

    def first_of_each(self, depth):
        source = self.source(depth)
        expressions = self.over(source.columns)
        function = self.pick("row_number", "row_number", "rank", "dense_rank")
        order = expressions.values(1, 2) + source.unique_key * (function == "row_number")
        place = Value(
            f"{function}() OVER (PARTITION BY {listed(self.compared(expressions.values(1, 2)))} "
            f"ORDER BY {self.ordering(order)})", "int")
        self.shapes.add("first of each")
        select = self.project(source)
        ranked = self.nested(replace(select, columns=[*select.columns, place]))
        bound = self.pick("<= 3", "= 1", "< «4»", "<= 0", "= 2")
        return self.nested(self.project(ranked, f"{ranked.columns[-1].sql} {bound}"))

    def object_keys(self, _depth):
        table = self.table(self.pick(3000, FEW_ROWS))
        doc = next(column.sql for column in table.columns if column.kind == "doc")
        self.shapes.add("object keys")
        objects = self.nested(Select(table.columns, table.unique_key, table.most_rows,
                                     f"FROM {table.sql} WHERE {doc} ? 'status'"))
        doc = next(column.sql for column in objects.columns if column.kind == "doc")
        name = Value(f"k{next(self._numbers)}", "text")
        argument = self.pick(doc, doc, f"{doc}->'net'")
        return Source(f"({objects.sql} CROSS JOIN jsonb_object_keys({argument}) {name.sql})",
                      [name, *self.random.sample(objects.columns, 2)], [*objects.unique_key, name],
                      5 * table.most_rows)

    def elements(self, _depth):
        """Of arrays whose elements differ, so that they tell the rows apart."""
        table = self.table(self.pick(3000, FEW_ROWS))
        alias, name = table.columns[0].sql.partition(".")[0], f"e{next(self._numbers)}"
        call, kind = self.pick(
            ("unnest(ARRAY[[{0}.small, 100], [101, 102]]::int2[])", "int"),
            ("unnest(CASE WHEN {0}.flag THEN ARRAY[{0}.real4, 99] END)", "real"),
            ("unnest(ARRAY[{0}.took, '9 years'])", "span"),
            ("unnest(string_to_array({0}.line, ' '))", "text"),
            ("string_to_table({0}.level, 'N')", "text"))
        self.shapes.add("elements")
        element = Value(name, kind)
        return Source(f"({table.sql} CROSS JOIN {call.format(alias)} {name})",
                      [element, *self.random.sample(table.columns, 2)],
                      [*table.unique_key, element], 5 * table.most_rows)

    def listed_subquery(self, depth):
        """An IN that cannot become a join."""
        left, right = self.table(3000), self.other_side(depth, FEW_ROWS)
        self.shapes.add("NOT IN")
        conditions = [
            f"({ours.sql} {self.pick('IN', 'NOT IN')} (SELECT {theirs.sql} FROM {right.sql} "
            f"WHERE {self.pick('true', f'{theirs.sql} IS NOT NULL')}) "
            f"OR {self.over(left.columns).lenient_condition()})"
            for ours, theirs in self.equal_keys(left, right)]
        return self.nested(self.project(left, *conditions))

    def rescanned(self, draw):
        """A few rows, and a subquery that depends on them."""
        alias = f"few{next(self._numbers)}"
        value = Value(f"{alias}.wanted", "int")
        before, self._outer_value = self._outer_value, value.sql
        select = draw()
        self._outer_value = before
        return f"unnest('{{2,NULL,20,4}}'::int[]) {alias} (wanted)", value, select

    def lateral(self, depth):
        self.shapes.add("lateral")
        operator = self.pick(self.grouped, self.windowed, self.distinct, self.project)
        few, value, select = self.rescanned(
            lambda: self.sorted(operator(self.source(depth)), self.pick(3, FEW_ROWS)))
        each = self.nested(select)
        return Source(f"({few} {self.pick('INNER', 'LEFT')} JOIN LATERAL {each.sql} ON true)",
                      [value, *each.columns], [value, *each.unique_key], 4 * each.most_rows)

    def correlated(self, depth):
        self.shapes.add("correlated subquery")
        few, value, source = self.rescanned(lambda: self.source(depth))
        call = Aggregates(self.over(source.columns), self.shapes).aggregate()
        found = replace(call, sql=f"(SELECT {call.sql} FROM {source.sql})")
        return self.nested(Select([value, found], [value], 4, f"FROM {few} OFFSET 0"))

    def set_operation(self, depth):
        left, right = self.source(depth), self.other_side(depth)
        pairs = self.equal_keys(left, right)
        if not pairs:
            return left
        self.shapes.add("set operation")
        ours, theirs = zip(*pairs)
        # Either side's type may win, so the wider kind is the safe one.
        widest = {"int": "wide", "real": "float", "line": "text"}
        columns = [Value(value.sql, widest.get(value.kind, value.kind)).as_one_of_its_equals()
                   for value in ours]
        operation = self.pick("UNION", "INTERSECT", "EXCEPT")
        return self.nested(Select(
            columns, columns, left.most_rows + right.most_rows,
            f"FROM {left.sql} {operation} SELECT {listed(theirs)} FROM {right.sql}"))

    # Operators

    def project(self, source, *conditions):
        columns = different(source.unique_key + self.over(source.columns).values(2, 5))
        return Select(columns, source.unique_key, source.most_rows,
                      self.from_where(source, *conditions))

    def distinct(self, source):
        self.shapes.add("DISTINCT")
        keys = [key.as_one_of_its_equals()
                for key in self.compared(self.over(source.columns).values(1, 3))]
        return Select(keys, keys, source.most_rows, self.from_where(source), "SELECT DISTINCT")

    def distinct_on(self, source):
        self.shapes.add("DISTINCT ON")
        expressions = self.over(source.columns)
        keys = expressions.values(1, 2)
        order = different(keys + expressions.values(0, 1) + source.unique_key)
        select = self.project(source)
        return replace(select, head=f"SELECT DISTINCT ON ({listed(keys)})", is_ordered=True,
                       rest=f"{select.rest} ORDER BY {self.ordering(order)}", can_be_sorted=False)

    def grouped(self, source, keys=None, may_round=False):
        expressions = self.over(source.columns)
        may_have_sets = keys is None
        keys = [key.as_one_of_its_equals()
                for key in self.compared(expressions.values(0, 3) if keys is None else keys)]
        aggregates = Aggregates(expressions, self.shapes)
        calls = [aggregates.aggregate()] + [
            aggregates.aggregate(may_round) for _ in range(self.pick(0, 1, 1, 2, 5))]
        rest, rows = self.from_where(source), source.most_rows if keys else 1
        if keys and may_have_sets and self.chance(0.25):
            self.shapes.add("grouping sets")
            first, others = keys[0].sql, listed(keys[1:])
            rest += " GROUP BY " + self.pick(
                f"ROLLUP ({listed(keys)})", f"CUBE ({listed(keys)})",
                f"GROUPING SETS (({first}), ({others}))",
                f"{first}, ROLLUP ({others})" if others else f"GROUPING SETS ((), {first})")
            keys, rows = [*keys, Value(f"GROUPING({listed(keys)})", "int")], 4 * rows + 1
        elif keys:
            rest += f" GROUP BY {listed(keys)}"
        self.shapes.add("GROUP BY" if keys else "one group")
        if self.chance(0.25):
            self.shapes.add("HAVING")
            rest += " HAVING " + self.pick("count(*) > 1", self.over(calls).lenient_condition())
        return Select(keys + calls + self.over(calls).values(0, 1) * self.chance(0.3), keys, rows,
                      rest)

    def windowed(self, source):
        if self.chance(0.5):
            source = self.at_most(source, FEW_ROWS)
        aggregates = Aggregates(self.over(source.columns), self.shapes)
        calls = [aggregates.window_call(self.compared(source.unique_key),
                                        source.most_rows <= FEW_ROWS)
                 for _ in range(self.pick(1, 1, 2, 3))]
        select = self.project(source)
        return replace(select, columns=select.columns + calls)

    def failing(self, source):
        self.shapes.add("may fail")
        expressions = self.over(source.columns)
        if self.chance(0.5):
            select = self.project(source)
            value = expressions.one_of(FAILING_FORMS) or expressions.value()
            return replace(select, columns=[*select.columns, value])
        keys = [key.as_one_of_its_equals() for key in self.compared(expressions.values(0, 1))]
        call = Aggregates(expressions, self.shapes).failing_aggregate()
        return Select([*keys, call], keys, source.most_rows,
                      self.from_where(source) + " GROUP BY " * bool(keys) + listed(keys))

    def ordering(self, keys):
        direction = self.over([]).direction
        return ", ".join(key.sql + direction() for key in self.compared(keys))

    def sorted(self, select, most_rows=None):
        names = {column.sql: replace(column, sql=f"c{place}")
                 for place, column in enumerate(select.columns, 1) if column.defined != ROUNDED}
        first = self.random.sample(list(names.values()), min(len(names), self.pick(1, 1, 2)))
        if not most_rows and self.chance(0.05):
            self.shapes.add("WITH TIES")
            return replace(select, rest=f"{select.rest} ORDER BY {self.ordering(first)} "
                                        "FETCH FIRST 5 ROWS WITH TIES")
        order = different(first + [names[key.sql] for key in select.unique_key])
        rest = f"{select.rest} ORDER BY {self.ordering(order)}"
        limit = most_rows or self.pick(None, None, 1, 10, 10, FEW_ROWS, 9000)
        self.shapes.add("top-N" if limit else "sort")
        if limit:
            rest += (f" LIMIT {self.pick(limit, limit, limit, f'«{limit}»', f'(SELECT {limit})')}"
                     + self.pick("", "", "", " OFFSET 2", " OFFSET 150" * (limit > 10)))
        return replace(select, rest=rest, is_ordered=True,
                       most_rows=min(select.most_rows, limit or select.most_rows))
