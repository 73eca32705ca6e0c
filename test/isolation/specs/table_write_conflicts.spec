# Two writers meet on one row, in the tail, in a segment, and while it moves between them.

setup
{
    CREATE TABLE accounts (k int PRIMARY KEY, v int) USING columnar;
    INSERT INTO accounts VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE accounts; }

session a
setup { BEGIN; }
step a_update { UPDATE accounts SET v = v + 1 WHERE k = 1; }
step a_rekey { UPDATE accounts SET k = 3 WHERE k = 1; }
step a_delete { DELETE FROM accounts WHERE k = 1; }
step a_insert { INSERT INTO accounts VALUES (5, 50); }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step b_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM accounts; }
step b_update { UPDATE accounts SET v = v * 2 WHERE k = 1 RETURNING *; }
step b_update_if { UPDATE accounts SET v = 0 WHERE v = 10 RETURNING *; }
step b_delete { DELETE FROM accounts WHERE v < 20 RETURNING *; }
step b_insert { INSERT INTO accounts VALUES (1, 0); }
step b_upsert
{
    INSERT INTO accounts VALUES (1, 100), (5, 100)
    ON CONFLICT (k) DO UPDATE SET v = accounts.v + excluded.v RETURNING *;
}
step b_merge
{
    MERGE INTO accounts USING (VALUES (1)) source (k) ON accounts.k = source.k
    WHEN MATCHED THEN UPDATE SET v = v * 2
    WHEN NOT MATCHED THEN INSERT VALUES (1, -1);
}
step b_end { COMMIT; }

session keeper
step compact { DO $$ BEGIN PERFORM columnar.compact('accounts'); END $$; }
step vacuum { VACUUM accounts; }
step show { SELECT * FROM accounts ORDER BY k; }

# READ COMMITTED goes on with the newest version, and checks its condition again.
permutation a_update b_update a_commit show
permutation compact a_update b_update a_commit show
permutation a_update b_update compact a_commit show
permutation compact a_update b_update a_update a_update a_commit show
permutation compact a_update b_update a_abort show
permutation compact a_update b_update_if a_commit show
permutation compact a_rekey b_update a_commit show
permutation compact a_rekey b_delete a_commit show
permutation compact a_delete b_update a_commit show
permutation compact a_update b_merge a_commit show
permutation compact a_delete b_merge a_commit show

# Uniqueness waits to learn whether the other row will exist.
permutation compact a_delete b_insert a_commit show
permutation compact a_delete b_insert a_abort show
permutation compact a_update a_insert b_upsert a_commit show
permutation a_insert b_upsert compact a_abort show

# REPEATABLE READ fails on a changed row, but not on one that has only moved.
permutation b_repeatable a_update b_update a_commit b_end show
permutation compact b_repeatable a_delete a_commit compact vacuum b_update b_end show
permutation b_repeatable a_insert a_commit compact b_upsert b_end show
permutation b_repeatable a_commit compact vacuum b_upsert b_end show
