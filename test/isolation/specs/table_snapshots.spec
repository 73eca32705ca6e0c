# A snapshot keeps its rows through deletes, compaction, VACUUM and reuse of space.

setup
{
    CREATE TABLE accounts (k int PRIMARY KEY, v int) USING columnar;
    INSERT INTO accounts VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE accounts; }

session reader
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM accounts; }
step declare { BEGIN; DECLARE walk CURSOR FOR SELECT * FROM accounts; FETCH walk; }
step fetch { FETCH ALL walk; }
step scan { SELECT count(*), sum(v) FROM accounts; }
step look_up { SET LOCAL enable_seqscan = off; SELECT * FROM accounts WHERE k IN (1, 2, 100) ORDER BY k; }
step finish { COMMIT; }

session writer
step begin { BEGIN; }
step change { DELETE FROM accounts WHERE k = 2; UPDATE accounts SET v = 11 WHERE k = 1; }
step load { INSERT INTO accounts SELECT g, 1 FROM generate_series(100, 20099) g; }
step commit { COMMIT; }
step abort { ROLLBACK; }

session keeper
step compact { DO $$ BEGIN PERFORM columnar.compact('accounts'); END $$; }
step vacuum { VACUUM accounts; }

permutation repeatable change compact vacuum load compact vacuum scan look_up finish scan
permutation compact repeatable change load compact vacuum scan look_up finish scan
permutation compact declare change compact vacuum load fetch finish

# Compaction neither shows nor loses what is not committed yet.
permutation begin change load compact vacuum scan commit scan compact scan
permutation compact begin change load compact abort vacuum scan load scan
permutation begin load repeatable commit compact vacuum scan look_up finish
