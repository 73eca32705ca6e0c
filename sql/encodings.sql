-- Values that are awkward for an encoding, and jsonb that is awkward to shred, come back unchanged.
CREATE FUNCTION mismatches(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    count bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM ((%1$s EXCEPT ALL %2$s) UNION ALL (%2$s EXCEPT ALL %1$s)) d',
                   format(query, 'encoded'), format(query, 'original')) INTO count;
    RETURN count;
END $$;

CREATE TABLE original USING heap AS
SELECT n,
       CASE n % 500 WHEN 0 THEN -9223372036854775808 WHEN 1 THEN 9223372036854775807
                    WHEN 2 THEN NULL ELSE n * 1000 END AS counter,
       coalesce((ARRAY['NaN', 'Infinity', '-Infinity', '-0', '5e-324', '1.7976931348623157e308']
                )[n % 200]::float8, n / 100.0) AS double,
       coalesce((ARRAY['NaN', '-0', '1e-45', '3.4028235e38'])[n % 200]::float4,
                (n / 100.0)::float4) AS single,
       CASE n % 300 WHEN 0 THEN upper(md5(n::text)) WHEN 1 THEN '' WHEN 2 THEN NULL
                    ELSE md5(n::text) END AS hex,
       lpad((n * 37)::text, greatest(4, length((n * 37)::text)), '0') AS digits,
       CASE n % 4 WHEN 0 THEN format('GET /item/%s took 0%sms id=%s', n, n % 13, md5(n::text)::uuid)
                  WHEN 1 THEN format(E'Zürich 订单 %s\n\tat Pool.java:%s', -n, n % 7)
                  WHEN 2 THEN format('user %s left', translate(n::text, '0123456789', 'abcdefghij'))
                  ELSE repeat('9', n % 25) END AS line,
       CASE WHEN n % 97 = 0 THEN NULL
            WHEN n % 89 = 0 THEN (ARRAY['1', '"text"', 'null', '[]', '[{"id": 1}]', '{}'])[1 + n % 6]::jsonb
            ELSE jsonb_build_object(
                'id', n, 'name', 'user' || n % 50, '', n % 2 = 0,
                'changing', (ARRAY['"7"', '7', '7.0', 'true', 'null', '[7]', '{"a": 7}', '{}'])[1 + n % 8]::jsonb,
                'number', (ARRAY['0', '0.000', '-0.00010', '1.50', '10000', '1e18', '1e19', '1e-63',
                                 '1e-64', '9223372036854775807', '-9223372036854775808',
                                 '922337203685477.5807', '922337203685477.5808', '1e400']
                          )[1 + n % 14]::numeric,
                'price', round(n / 7.0, n % 6),
                'net', jsonb_build_object('peer', '10.0.0.' || n % 250, 'rare' || n % 700, n),
                'deep', (repeat('{"a": ', 11) || n || repeat('}', 11))::jsonb)
                || CASE WHEN n % 25 = 0 THEN (SELECT jsonb_object_agg('key' || k, k * n)
                                              FROM generate_series(1, 70) k)
                        ELSE '{}' END
       END AS document,
       jsonb_build_object('host', 'node' || n % 3, 'load', 1.10) AS repeated
FROM generate_series(1, 3000) n;

CREATE TABLE encoded (LIKE original) USING columnar;

CREATE FUNCTION reload(options text, OUT whole_rows bigint, OUT keys bigint, OUT filters bigint)
LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE encoded;
    EXECUTE format('ALTER TABLE encoded SET (%s)', options);
    INSERT INTO encoded SELECT * FROM original;
    PERFORM columnar.compact('encoded');
    -- *= compares the stored bytes.
    SELECT count(*) INTO whole_rows FROM encoded e FULL JOIN original o USING (n)
    WHERE (ROW(e.*)::original *= o) IS NOT TRUE;
    keys := mismatches($q$
        SELECT n, document->>'id', document->>'name', (document->'')::text, document->>'changing',
               (document->'changing'->'a')::text, document->>'number', document->>'price',
               document#>>'{net,peer}', document->'net'->>'rare5', document->>'key70',
               document#>>'{deep,a,a,a,a,a,a,a,a,a,a,a}', document->>'absent', (document->0)::text,
               repeated->>'load'
        FROM %I $q$);
    SELECT sum(mismatches('SELECT n FROM %I WHERE ' || replace(filter, '%', '%%'))) INTO filters
    FROM unnest(ARRAY[$q$document ? 'text'$q$, $q$document ? 'key3'$q$, $q$document->>'changing' = '7'$q$,
                      $q$document @> '{"changing": 7}'$q$, $q$(document->>'id')::int > 2990$q$,
                      $q$document->>'absent' IS NULL$q$, $q$line LIKE '%012ms%'$q$,
                      $q$line LIKE '%订单 -1%'$q$, $q$hex = md5('17')$q$, $q$double = 0$q$,
                      $q$single > 1e38$q$]) filter;
END $$;

SELECT * FROM reload($$compression = 'zstd', bloom_filter_columns = 'hex, double'$$);
SELECT column_name, wanted, wanted = ANY (encodings) AS used
FROM columnar.columns
JOIN (VALUES ('n', 'delta'), ('double', 'decimal'), ('single', 'decimal'), ('hex', 'hex'),
             ('digits', 'digits'), ('line', 'pattern'), ('document', 'shredded'),
             ('repeated', 'dictionary')) expected (column_name, wanted) USING (column_name)
WHERE relation = 'encoded'::regclass ORDER BY 1;

SELECT * FROM reload($$compression = 'lz4', variant_max_subcolumns = 3$$);
SELECT * FROM reload($$compression = 'none', variant_max_subcolumns = 0$$);
SELECT * FROM columnar.verify('encoded');

DROP TABLE encoded, original;
DROP FUNCTION mismatches, reload;
