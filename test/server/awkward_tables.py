"""The tables of the random queries: the same awkward rows as heap and as columnar tables."""

ROW_COUNT = 20000
COLUMNAR_TABLES = ["by_time", "by_tag", "partitioned"]

# Each column's name, its type, and its kind in random_expressions.py.
COLUMNS = [
    ("id", "int", "int"), ("at", "timestamptz", "time"), ("local", "timestamp", "local"),
    ("day", "date", "date"), ("tag", "int", "int"), ("small", "int2", "int"),
    ("big", "int8", "wide"), ("real4", "float4", "real"), ("real8", "float8", "real"),
    ("amount", "numeric", "numeric"), ("price", "numeric(12, 2)", "numeric"),
    ("flag", "bool", "bool"), ("level", "text", "text"),
    ("code", 'varchar(20) COLLATE "C"', "text"), ("line", "text", "line"),
    ("essay", "text", "text"), ("name", 'text COLLATE "en-x-icu"', "icu"),
    ("nick", "text COLLATE ignoring_case", "folded"), ("letters", "char(4)", "padded"),
    ("took", "interval", "span"), ("trace", "uuid", "uuid"), ("doc", "jsonb", "doc")]
ADDED_COLUMN = ("added", "int", "int")

# The times cross Europe's change to summer time. Sums of the floats are exact in any order. The
# worst values keep out of the first block, so that what is quick for tame blocks runs too.
ROWS = """
SELECT g, at, at AT TIME ZONE 'UTC', (at AT TIME ZONE 'UTC')::date,
    nullif(g / 700 % 23, 7),
    nullif(h % 11 - 5, 4),
    CASE WHEN h % 1009 < 2 AND g > 9000 THEN 9223372036854775807
         WHEN h % 1009 = 2 AND g > 9000 THEN -9223372036854775808
         WHEN h % 13 > 0 THEN h % 100000 - 300 END,
    CASE WHEN h % 503 < 2 AND g > 9000 THEN ('{NaN,-0}'::float4[])[1 + h % 503]
         WHEN h % 17 > 0 THEN (h % 64 - 20) / 4.0 END,
    CASE WHEN h % 499 < 4 AND g > 9000 THEN ('{NaN,Infinity,-Infinity,-0}'::float8[])[1 + h % 499]
         WHEN h % 19 > 0 THEN (h % 4000 - 1000) / 8.0 END,
    CASE WHEN h % 1013 < 5 AND g > 9000
         THEN ('{NaN,Infinity,-Infinity,1e40,-1e-25}'::numeric[])[1 + h % 1013]
         WHEN h % 23 > 0 THEN round(h % 50 / 10.0 - 1, (h % 3)::int) END,
    CASE WHEN h % 29 > 0 THEN (h % 30011 - 900) / 100.0 END,
    nullif(h % 3, 2) = 1,
    ('{INFO,INFO,INFO,WARN,ERROR,"",NULL}'::text[])[1 + h % 7],
    'c' || g / 40,
    CASE h % 6 WHEN 0 THEN 'GET /cart/' || h % 900 || ' 200'
               WHEN 1 THEN 'connection refused by 10.0.0.' || h % 9
               WHEN 2 THEN 'Timeout after ' || h % 70 || E' ms,\\n100%_done'
               WHEN 3 THEN 'ZÜRICH user ' || md5(g::text)
               WHEN 4 THEN 'disk full' END,
    CASE WHEN h % 4001 = 0 THEN repeat('long ', 14000) || h % 2
         WHEN h % 31 = 0 THEN repeat('the same start, ', (h % 19)::int) || h % 5
         WHEN h % 31 < 9 THEN left('twelve bytes and more', (h % 18)::int)
         WHEN h % 31 < 12 THEN ('{" a ","a ",订单 7,ǅß İ,😀,12,-7}'::text[])[1 + h % 7] END,
    ('{a,B,é,Z,ab,Ä,A,NULL,"a b",""}'::text[])[1 + h / 7 % 10],
    (ARRAY['ann', 'Ann', 'ANN', 'é', 'É', U&'e\\0301', 'e', 'Bo', '', NULL])[1 + h / 11 % 10],
    (ARRAY['a', 'a ', ' a', E'a\\t', 'ab', 'éé', '', NULL])[1 + h / 13 % 8],
    CASE WHEN h % 37 < 6
         THEN ('{1 day,24 hours,1 mon,30 days,-1 day +24 hours,0}'::interval[])[1 + h % 37]
         WHEN h % 37 > 7 THEN (h % 300 - 20) * interval '1.5 s' END,
    md5((g / 3)::text)::uuid,
    CASE WHEN g > 17000 AND h % 41 < 5
         THEN ('{"[\\"route\\", 1]","\\"route\\"",null,NULL,7}'::jsonb[])[1 + h % 41]
         ELSE jsonb_build_object('status', 200 + 100 * (h % 4), 'route', '/r' || h % 5,
                  'net', jsonb_build_object('bytes', g, 'peer', 'p' || h % 3),
                  'mixed', ('{1,"\\"1\\"",1.50,1.5,"null",true,"[1, 2]","{}"}'::jsonb[])[1 + h % 8])
              || CASE WHEN h % 9 = 0 THEN '{"user": "u1"}'::jsonb ELSE '{}' END END
FROM generate_series(1, ROW_COUNT) g,
    LATERAL (SELECT hashint4(g)::int8 & 2147483647 AS h) hashed,
    LATERAL (SELECT CASE WHEN g > 17000 AND h % 997 = 0 THEN NULL
                         WHEN g > 17000 AND h % 997 = 1 THEN 'infinity'
                         ELSE '2026-03-27Z'::timestamptz + (g / 2 * 37 - h % 2) * interval '1 s'
                    END AS at) timed""".replace("ROW_COUNT", str(ROW_COUNT))


def create_awkward_tables(db):
    """Rows in segments, some of them deleted, and rows in the tail. `vacant` never had any."""
    columns = ", ".join(f"{name} {type_name}" for name, type_name, _ in COLUMNS)
    db.execute(f"""
        CREATE COLLATION ignoring_case
            (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE heap ({columns});
        CREATE TABLE by_time ({columns}) USING columnar
            WITH (bloom_filter_columns = 'trace, code', partition_interval = '30 days',
                  group_commit_interval = '1 day');
        CREATE INDEX ON by_time USING inverted (line);
        CREATE TABLE by_tag ({columns}) USING columnar
            WITH (order_by = 'tag, at', partition_interval = '2 days',
                  group_commit_interval = '1 day');
        CREATE TABLE partitioned ({columns}) PARTITION BY RANGE (at);
        CREATE TABLE early PARTITION OF partitioned
            FOR VALUES FROM (MINVALUE) TO ('2026-03-29Z') USING columnar;
        CREATE TABLE late (dropped int, {columns}) USING columnar
            WITH (group_commit_interval = '1 day');
        ALTER TABLE late DROP dropped;
        ALTER TABLE partitioned ATTACH PARTITION late DEFAULT;
        CREATE TABLE vacant ({columns}) USING columnar;
        CREATE TABLE vacant_heap ({columns});
        INSERT INTO heap {ROWS}""")
    for table in COLUMNAR_TABLES:
        db.execute(f"INSERT INTO {table} SELECT * FROM heap WHERE id <= {ROW_COUNT - 500}")
    for table in ["by_time", "by_tag", "early", "late"]:
        db.execute("SELECT columnar.compact(%s)", [table])
    for table in COLUMNAR_TABLES:
        db.execute(f"INSERT INTO {table} SELECT * FROM heap WHERE id > {ROW_COUNT - 500}")
    for table in ["heap", "vacant", "vacant_heap", *COLUMNAR_TABLES]:
        db.execute(f"ALTER TABLE {table} ADD added int DEFAULT 3")
        db.execute(f"DELETE FROM {table} WHERE id > 12000 AND id % 97 = 0")
        db.execute(f"UPDATE {table} SET added = NULL WHERE id > 18000 AND id % 50 = 0")
    db.execute("ANALYZE")  # Its sample is every row, so that a seed always gets the same plan.
