CREATE TABLE ledger (k int, v int) USING columnar;
INSERT INTO ledger SELECT g, 0 FROM generate_series(1, 3) g;
SELECT columnar.compact('ledger');
INSERT INTO ledger SELECT g, 0 FROM generate_series(4, 6) g;

-- Savepoints undo small and large loads, updates and deletes, and nothing before them.
BEGIN;
UPDATE ledger SET v = 1 WHERE k IN (1, 4);
SAVEPOINT first;
INSERT INTO ledger SELECT g, 2 FROM generate_series(100, 50099) g;
UPDATE ledger SET v = 2 WHERE k IN (1, 2, 4, 5);
SAVEPOINT second;
DELETE FROM ledger WHERE k % 3 = 0;
SELECT count(*), sum(v) FROM ledger;
ROLLBACK TO second;
SELECT count(*), sum(v) FROM ledger;
ROLLBACK TO first;
UPDATE ledger SET v = v + 10 WHERE k IN (2, 4);
RELEASE first;
COMMIT;
SELECT * FROM ledger ORDER BY k;

-- A load that fails late leaves nothing, and the next one works.
INSERT INTO ledger SELECT g, 1 / (50000 - g) FROM generate_series(1, 50000) g;
DO $$
BEGIN
    FOR i IN 7..10 LOOP
        BEGIN
            INSERT INTO ledger VALUES (i, 0), (-i, 1 / (i % 2));
        EXCEPTION WHEN division_by_zero THEN
        END;
    END LOOP;
END $$;
SELECT array_agg(k ORDER BY k) FROM ledger;

-- A function called by a load sees the rows loaded so far only if it is volatile.
CREATE FUNCTION rows_now() RETURNS int VOLATILE LANGUAGE plpgsql AS
$$ BEGIN RETURN (SELECT count(*) FROM ledger); END $$;
CREATE FUNCTION rows_before() RETURNS int STABLE LANGUAGE plpgsql AS
$$ BEGIN RETURN (SELECT count(*) FROM ledger); END $$;
BEGIN;
INSERT INTO ledger SELECT rows_now(), rows_before() FROM generate_series(1, 3) RETURNING *;
ROLLBACK;
DROP FUNCTION rows_now, rows_before;

-- TRUNCATE can be undone.
BEGIN;
INSERT INTO ledger VALUES (11, 0);
SAVEPOINT before_truncate;
TRUNCATE ledger;
INSERT INTO ledger VALUES (12, 0);
SELECT count(*) FROM ledger;
ROLLBACK TO before_truncate;
COMMIT;
SELECT count(*) FROM ledger;

-- A scrollable cursor crosses blocks, segments, deleted rows and the tail in both directions.
TRUNCATE ledger;
INSERT INTO ledger SELECT g, 0 FROM generate_series(1, 20000) g;
SELECT columnar.compact('ledger');
INSERT INTO ledger SELECT g, 0 FROM generate_series(20001, 20005) g;
DELETE FROM ledger WHERE k IN (1, 8192, 8193, 20000, 20003);
DO $$
DECLARE
    walk SCROLL CURSOR FOR SELECT k FROM ledger;
    key int;
    forwards int[] := '{}';
    seen int := 0;
BEGIN
    OPEN walk;
    LOOP
        FETCH NEXT FROM walk INTO key;
        EXIT WHEN NOT FOUND;
        seen := seen + 1;
        forwards[seen] := key;
    END LOOP;
    RAISE NOTICE 'forwards: % rows', seen;
    LOOP
        FETCH PRIOR FROM walk INTO key;
        EXIT WHEN NOT FOUND OR key <> forwards[seen];
        seen := seen - 1;
    END LOOP;
    RAISE NOTICE 'not met on the way back: % rows', seen;
    FETCH ABSOLUTE 9000 FROM walk INTO key;
    FETCH RELATIVE -1000 FROM walk INTO key;
    RAISE NOTICE 'jumps land on the same row: %', key = forwards[8000];
END $$;

-- A cursor keeps its snapshot, can outlive its transaction, and can name a row to change.
BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM ledger WHERE k IN (2, 20001) ORDER BY k;
DECLARE in_segment CURSOR FOR SELECT * FROM ledger WHERE k = 2;
DECLARE in_tail CURSOR FOR SELECT * FROM ledger WHERE k = 20001 FOR UPDATE;
FETCH in_segment;
UPDATE ledger SET v = v + 1 WHERE CURRENT OF in_segment;
UPDATE ledger SET v = v + 1 WHERE CURRENT OF in_segment;
FETCH in_tail;
DELETE FROM ledger WHERE CURRENT OF in_tail;
COMMIT;
FETCH ALL held;
CLOSE held;
SELECT * FROM ledger WHERE k IN (2, 20001);
DROP TABLE ledger;
