# The four row locks: which of them conflict, with each other and with writes.

setup
{
    CREATE TABLE accounts (k int PRIMARY KEY, v int) USING columnar;
    INSERT INTO accounts VALUES (1, 10), (2, 20);
    CREATE VIEW locks_granted AS SELECT
        EXISTS (SELECT FROM accounts WHERE k = 1 FOR KEY SHARE SKIP LOCKED) AS key_share,
        EXISTS (SELECT FROM accounts WHERE k = 1 FOR SHARE SKIP LOCKED) AS share,
        EXISTS (SELECT FROM accounts WHERE k = 1 FOR NO KEY UPDATE SKIP LOCKED) AS no_key,
        EXISTS (SELECT FROM accounts WHERE k = 1 FOR UPDATE SKIP LOCKED) AS exclusive;
}
teardown { DROP VIEW locks_granted; DROP TABLE accounts; }

session a
setup { BEGIN; }
step a_key_share { SELECT k FROM accounts WHERE k = 1 FOR KEY SHARE; }
step a_share { SELECT k FROM accounts WHERE k = 1 FOR SHARE; }
step a_no_key { SELECT k FROM accounts WHERE k = 1 FOR NO KEY UPDATE; }
step a_exclusive { SELECT k FROM accounts WHERE k = 1 FOR UPDATE; }
step a_update { UPDATE accounts SET v = v + 1 WHERE k = 1; }
step a_rekey { UPDATE accounts SET k = 3 WHERE k = 1; }
step a_savepoint { SAVEPOINT s; }
step a_undo { ROLLBACK TO s; }
step a_commit { COMMIT; }

session b
step b_probe { SELECT * FROM locks_granted; }
step b_nowait { SELECT k FROM accounts ORDER BY k FOR SHARE NOWAIT; }
step b_lock { SELECT * FROM accounts WHERE k = 1 FOR UPDATE; }
step b_update { UPDATE accounts SET v = v * 2 WHERE k = 1; }
step b_delete { DELETE FROM accounts WHERE k = 1; }

session c
step c_share { BEGIN; SELECT k FROM accounts WHERE k = 1 FOR SHARE; }
step c_key_share { BEGIN; SELECT k FROM accounts WHERE k = 1 FOR KEY SHARE; }
step c_commit { COMMIT; }

session keeper
step compact { DO $$ BEGIN PERFORM columnar.compact('accounts'); END $$; }
step vacuum { VACUUM accounts; }
step show { SELECT * FROM accounts ORDER BY k; }

permutation a_key_share b_probe a_share b_probe a_no_key b_probe a_exclusive b_probe a_commit b_probe
permutation compact a_key_share b_probe a_share b_probe a_no_key b_probe a_exclusive b_probe a_commit
permutation compact a_update b_probe b_nowait a_commit

# A lock follows its row into a segment, and to its next version.
permutation a_exclusive compact vacuum b_probe b_update a_commit show
permutation compact a_key_share b_update b_probe b_delete a_commit show
permutation compact a_update c_key_share a_commit b_delete c_commit show

# A writer waits for every holder, and a locker gets the newest version.
permutation compact a_share c_share b_update a_commit c_commit show
permutation compact a_update b_lock a_commit

# Rolling back to a savepoint returns to the weaker lock.
permutation compact a_key_share a_savepoint a_rekey b_probe a_undo b_probe a_commit
