
CREATE FUNCTION columnar.table_options(relation regclass)
RETURNS TABLE (name text, value text, is_default boolean)
LANGUAGE c STABLE STRICT ROWS 15 AS 'MODULE_PATHNAME', 'columnar_table_options';
COMMENT ON FUNCTION columnar.table_options IS 'every option that applies to a columnar table';

-- The functions that start with an underscore are parts of show_create_table, and rely on its
-- search_path. Like it, they run with the caller's rights and read only what \d reads.

CREATE FUNCTION columnar._view_statements(relation regclass) RETURNS SETOF text
LANGUAGE c STABLE STRICT ROWS 2 AS 'MODULE_PATHNAME', 'columnar_view_statements';

-- Null unless the relation has options to show.
CREATE FUNCTION columnar._with_clause(relation regclass, defaults boolean) RETURNS text
LANGUAGE sql STABLE STRICT AS $$
    WITH ours AS (SELECT * FROM columnar.table_options(relation) WITH ORDINALITY)
    SELECT E'\nWITH (' || string_agg(format('%I = %L', name, value), E',\n      '
                                     ORDER BY ordinality, name) || ')'
    FROM (SELECT name, value, ordinality FROM ours WHERE defaults OR NOT is_default
          UNION ALL
          SELECT option_name, option_value, NULL
          FROM pg_class, pg_options_to_table(reloptions)
          WHERE oid = relation AND option_name <> 'partition_access_method'
            AND option_name NOT IN (SELECT name FROM ours)) AS options
$$;

CREATE FUNCTION columnar._column_definition(relation regclass, number smallint) RETURNS text
LANGUAGE sql STABLE STRICT AS $$
    SELECT concat_ws(' ', quote_ident(attname),
        coalesce(serial, format_type(atttypid, atttypmod)),
        CASE WHEN attcollation <> typcollation THEN 'COLLATE ' || attcollation::regcollation END,
        CASE WHEN attidentity <> '' THEN
                 format('GENERATED %s AS IDENTITY',
                        CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END)
                 || CASE WHEN is_plain THEN '' ELSE
                        format(' (START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s%s)',
                               seqstart, seqincrement, seqmin, seqmax, seqcache,
                               CASE WHEN seqcycle THEN ' CYCLE' END) END
             WHEN attgenerated <> '' THEN
                 format('GENERATED ALWAYS AS (%s) %s', expression,
                        CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
             WHEN serial IS NULL THEN 'DEFAULT ' || expression END,
        CASE WHEN attnotnull AND attidentity = '' AND serial IS NULL THEN 'NOT NULL' END)
    FROM pg_attribute
    JOIN pg_type ON pg_type.oid = atttypid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    LEFT JOIN pg_sequence ON seqrelid = pg_get_serial_sequence(relation::text, attname)::regclass
    CROSS JOIN pg_get_expr(adbin, adrelid) AS expression
    CROSS JOIN LATERAL (
        SELECT (seqstart, seqincrement, seqmin, seqcache, seqcycle) = (1, 1, 1, 1, false)
                   AND seqmax = 2::numeric ^ (8 * attlen - 1) - 1 AS is_plain,
               CASE WHEN expression = format('nextval(%L::regclass)', seqrelid::regclass) THEN
                   CASE typname WHEN 'int2' THEN 'smallserial' WHEN 'int4' THEN 'serial'
                                WHEN 'int8' THEN 'bigserial' END END AS serial) AS counter
    WHERE (attrelid, attnum) = (relation, number)
$$;

-- Columns and constraints that the table does not inherit.
CREATE FUNCTION columnar._table_elements(relation regclass) RETURNS text
LANGUAGE sql STABLE STRICT AS $$
    SELECT E' (\n    ' || string_agg(element, E',\n    ' ORDER BY number, element) || E'\n)'
    FROM (SELECT attnum, columnar._column_definition(relation, attnum)
          FROM pg_attribute
          WHERE attrelid = relation AND attnum > 0 AND attislocal AND NOT attisdropped
          UNION ALL
          SELECT NULL, format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
          FROM pg_constraint
          WHERE conrelid = relation AND conislocal AND conparentid = 0
            AND contype IN ('c', 'p', 'u', 'x', 'f')) AS elements (number, element)
$$;

CREATE FUNCTION columnar._create_statement(relation regclass, defaults boolean) RETURNS text
LANGUAGE sql STABLE STRICT AS $$
    SELECT concat('CREATE ',
        CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' WHEN 't' THEN 'TEMPORARY ' END,
        CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW ' WHEN 'f' THEN 'FOREIGN TABLE '
                     ELSE 'TABLE ' END,
        relation,
        CASE WHEN relkind = 'm' THEN
                 (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')'
                  FROM pg_attribute WHERE attrelid = relation AND attnum > 0)
             WHEN relispartition THEN
                 concat(' PARTITION OF ', parents, columnar._table_elements(relation), E'\n',
                        pg_get_expr(relpartbound, relation))
             ELSE concat(coalesce(columnar._table_elements(relation), ' ()'),
                         E'\nINHERITS (' || parents || ')') END,
        E'\nPARTITION BY ' || pg_get_partkeydef(relation),
        E'\nUSING ' || coalesce(
            (SELECT quote_ident(amname) FROM pg_am WHERE oid = relam),
            CASE WHEN 'partition_access_method=columnar' = ANY (reloptions) THEN 'columnar' END),
        columnar._with_clause(relation, defaults),
        (SELECT E'\nTABLESPACE ' || quote_ident(spcname)
         FROM pg_tablespace WHERE oid = reltablespace),
        (SELECT concat(E'\nSERVER ', quote_ident(srvname),
                       (SELECT ' OPTIONS ('
                               || string_agg(format('%I %L', option_name, option_value), ', ') || ')'
                        FROM pg_options_to_table(ftoptions)))
         FROM pg_foreign_table JOIN pg_foreign_server ON oid = ftserver WHERE ftrelid = relation),
        CASE WHEN relkind = 'm' THEN E'\nAS' || rtrim(pg_get_viewdef(relation), ';') END)
    FROM pg_class,
         (SELECT string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) AS parents
          FROM pg_inherits WHERE inhrelid = relation) AS inheritance
    WHERE oid = relation
$$;

-- Where an inherited column differs from the parent's.
CREATE FUNCTION columnar._column_changes(relation regclass) RETURNS SETOF text
LANGUAGE sql STABLE STRICT AS $$
    SELECT format('ALTER TABLE %s ALTER COLUMN %I %s', relation, own.attname, change)
    FROM pg_inherits
    JOIN pg_attribute own ON own.attrelid = inhrelid AND own.attnum > 0 AND NOT own.attislocal
    JOIN pg_attribute parent ON (parent.attrelid, parent.attname) = (inhparent, own.attname)
    LEFT JOIN pg_attrdef o ON (o.adrelid, o.adnum) = (own.attrelid, own.attnum)
    LEFT JOIN pg_attrdef p ON (p.adrelid, p.adnum) = (parent.attrelid, parent.attnum)
    CROSS JOIN unnest(ARRAY[
        CASE WHEN own.attnotnull AND NOT parent.attnotnull THEN 'SET NOT NULL' END,
        CASE WHEN own.attgenerated = ''
              AND pg_get_expr(o.adbin, o.adrelid) IS DISTINCT FROM pg_get_expr(p.adbin, p.adrelid)
             THEN coalesce('SET DEFAULT ' || pg_get_expr(o.adbin, o.adrelid), 'DROP DEFAULT') END
    ]) AS change
    WHERE inhrelid = relation AND change IS NOT NULL AND NOT own.attisdropped
    ORDER BY own.attnum
$$;

-- Indexes that no constraint and no parent's index brings along.
CREATE FUNCTION columnar._index_statements(relation regclass) RETURNS SETOF text
LANGUAGE sql STABLE STRICT AS $$
    SELECT CASE relkind WHEN 'I' THEN head || substr(definition, length(head || 'ONLY ') + 1)
                        ELSE definition END
    FROM pg_index
    JOIN pg_class ON oid = indexrelid
    CROSS JOIN pg_get_indexdef(indexrelid) AS definition
    CROSS JOIN format('CREATE %sINDEX %I ON ', CASE WHEN indisunique THEN 'UNIQUE ' END, relname)
        AS head
    WHERE indrelid = relation AND NOT relispartition
      AND NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))
    ORDER BY relname
$$;

CREATE FUNCTION columnar._require_table(relation regclass) RETURNS regclass
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'columnar_require_table';

CREATE FUNCTION columnar.show_create_table(relation regclass, defaults boolean DEFAULT false)
RETURNS text LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(statement || ';', E'\n' ORDER BY stage, level, member::text, number)
    FROM (SELECT columnar._require_table(relation), 0
          UNION SELECT relid, level FROM pg_partition_tree(relation)) AS tree (member, level),
         LATERAL (SELECT 1, columnar._create_statement(member, defaults), 0
                  UNION ALL SELECT 2, * FROM columnar._column_changes(member) WITH ORDINALITY
                  UNION ALL SELECT 3, * FROM columnar._index_statements(member) WITH ORDINALITY
                  UNION ALL SELECT 4, * FROM columnar._view_statements(member) WITH ORDINALITY)
             AS statements (stage, statement, number)
$$;
COMMENT ON FUNCTION columnar.show_create_table IS
    'DDL that recreates a table with its partitions, indexes and continuous views';
