# SERIALIZABLE finds write skew through scans and through indexes.

setup
{
    CREATE TABLE accounts (k int PRIMARY KEY, v int) USING columnar;
    INSERT INTO accounts VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE accounts; }

session a
step a_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_scan { SELECT sum(v) FROM accounts; }
step a_look_up { SET LOCAL enable_seqscan = off; SELECT v FROM accounts WHERE k = 2; }
step a_update { UPDATE accounts SET v = 0 WHERE k = 1; }
step a_insert { INSERT INTO accounts VALUES (3, 30); }
step a_load { INSERT INTO accounts SELECT g, 1 FROM generate_series(100, 20099) g; }
step a_commit { COMMIT; }

session b
step b_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_scan { SELECT sum(v) FROM accounts; }
step b_look_up { SET LOCAL enable_seqscan = off; SELECT v FROM accounts WHERE k = 1; }
step b_delete { DELETE FROM accounts WHERE k = 2; }
step b_insert { INSERT INTO accounts VALUES (4, 40); }
step b_commit { COMMIT; }

session keeper
step compact { DO $$ BEGIN PERFORM columnar.compact('accounts'); END $$; }
step drop_key { ALTER TABLE accounts DROP CONSTRAINT accounts_pkey; }

# Both read, then both write.
permutation a_begin b_begin a_scan b_scan a_insert b_insert a_commit b_commit
permutation compact a_begin b_begin a_scan b_scan a_update b_delete a_commit b_commit
permutation a_begin b_begin a_look_up b_look_up compact a_update b_delete a_commit b_commit

# Both write, then both read past what they cannot see.
permutation a_begin b_begin a_insert b_insert a_scan b_scan a_commit b_commit
permutation drop_key a_begin b_begin a_load b_insert a_scan b_scan a_commit b_commit
permutation compact a_begin b_begin a_update b_delete a_look_up b_look_up a_commit b_commit

# One dependency alone is no anomaly.
permutation compact a_begin b_begin a_scan b_insert b_commit a_insert a_commit
