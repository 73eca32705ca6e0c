CREATE TABLE watched (k int, v text) USING columnar;
INSERT INTO watched VALUES (1, 'segment'), (2, 'segment');
SELECT columnar.compact('watched');
INSERT INTO watched VALUES (3, 'tail'), (4, 'tail');

CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '%: % % %, old %, new %', TG_NAME, TG_WHEN, TG_OP, TG_LEVEL, OLD, NEW;
    IF TG_OP = 'DELETE' THEN
        RETURN CASE WHEN OLD.k <> 2 THEN OLD END;
    END IF;
    NEW.v := upper(NEW.v);
    RETURN NEW;
END $$;

-- Row triggers see both versions, and BEFORE triggers change or skip the row.
CREATE TRIGGER early BEFORE INSERT OR UPDATE OR DELETE ON watched
FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER late AFTER INSERT OR UPDATE OR DELETE ON watched
FOR EACH ROW EXECUTE FUNCTION announce();
INSERT INTO watched VALUES (5, 'inserted');
UPDATE watched SET v = 'updated' WHERE k = 1;
UPDATE watched SET v = 'updated' WHERE k = 3;
DELETE FROM watched WHERE k = 2;
DELETE FROM watched WHERE k = 4;
DROP TRIGGER early ON watched;
COPY watched FROM STDIN;
6	copied
7	copied
\.
DROP TRIGGER late ON watched;
SELECT * FROM watched ORDER BY k;

-- A deferred trigger still finds versions that have been replaced or deleted since.
CREATE CONSTRAINT TRIGGER deferred AFTER INSERT OR UPDATE ON watched
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION announce();
BEGIN;
INSERT INTO watched VALUES (8, 'first');
UPDATE watched SET v = 'second' WHERE k = 8;
UPDATE watched SET v = 'second' WHERE k = 2;
DELETE FROM watched WHERE k IN (2, 8);
COMMIT;
DROP TRIGGER deferred ON watched;

-- AFTER triggers fetch the rows of a load that is large enough to become a segment.
CREATE TRIGGER sampled AFTER INSERT ON watched
FOR EACH ROW WHEN (NEW.k % 20000 = 0) EXECUTE FUNCTION announce();
INSERT INTO watched SELECT g, 'row ' || g FROM generate_series(60000, 10001, -1) g;
DROP TRIGGER sampled ON watched;

-- Statement triggers and transition tables.
CREATE FUNCTION summarize() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'from % to %',
        (SELECT (count(*), sum(k)) FROM old_rows), (SELECT (count(*), sum(k)) FROM new_rows);
    RETURN NULL;
END $$;
CREATE TRIGGER summary AFTER UPDATE ON watched
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION summarize();
UPDATE watched SET k = -k WHERE k % 1000 = 1;
CREATE TRIGGER emptied AFTER TRUNCATE ON watched EXECUTE FUNCTION announce();
TRUNCATE watched;
DROP TRIGGER summary ON watched;

-- A BEFORE trigger that changes the row being updated is an error, not a lost update.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE watched SET v = 'meddled' WHERE k = OLD.k;
    RETURN NEW;
END $$;
CREATE TRIGGER meddle BEFORE UPDATE ON watched
FOR EACH ROW WHEN (NEW.v <> 'meddled') EXECUTE FUNCTION meddle();
INSERT INTO watched VALUES (1, 'plain');
UPDATE watched SET v = 'outer';
SELECT columnar.compact('watched');
UPDATE watched SET v = 'outer';
SELECT * FROM watched;
DROP TABLE watched;
DROP FUNCTION announce, summarize, meddle;

-- Foreign keys: from heap to columnar, from columnar to heap, and within columnar.
CREATE TABLE regions (id int PRIMARY KEY) USING heap;
CREATE TABLE hosts (id int PRIMARY KEY, region int REFERENCES regions ON DELETE SET NULL)
USING columnar;
CREATE TABLE alerts (host int REFERENCES hosts DEFERRABLE) USING heap;
CREATE TABLE samples (host int REFERENCES hosts ON UPDATE CASCADE ON DELETE CASCADE)
USING columnar;
INSERT INTO regions VALUES (1), (2);
INSERT INTO hosts VALUES (1, 1), (2, 1), (3, 2);
INSERT INTO samples VALUES (1), (2), (3);
SELECT columnar.compact('hosts'), columnar.compact('samples');
INSERT INTO hosts VALUES (4, 2);
INSERT INTO samples VALUES (2), (3), (4);
INSERT INTO alerts VALUES (1), (4);

INSERT INTO hosts VALUES (5, 9);
INSERT INTO alerts VALUES (9);
INSERT INTO samples SELECT CASE WHEN g = 15000 THEN 9 ELSE 1 END FROM generate_series(1, 20000) g;
DELETE FROM hosts WHERE id = 1;
DELETE FROM hosts WHERE id = 4;
UPDATE hosts SET id = 20 WHERE id = 2;
DELETE FROM hosts WHERE id = 3;
DELETE FROM regions WHERE id = 1;
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO alerts VALUES (6);
INSERT INTO hosts VALUES (6, 2);
COMMIT;
-- An update that keeps the key must not excuse the insert before it from its check.
ALTER TABLE hosts ALTER CONSTRAINT hosts_region_fkey INITIALLY DEFERRED;
BEGIN;
INSERT INTO hosts VALUES (7, 9);
UPDATE hosts SET id = 8 WHERE id = 7;
COMMIT;
ALTER TABLE samples ADD FOREIGN KEY (host) REFERENCES regions;
SELECT * FROM hosts ORDER BY id;
SELECT array_agg(host ORDER BY host) FROM samples;
DROP TABLE regions, hosts, alerts, samples;
