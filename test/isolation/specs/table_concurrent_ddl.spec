# Index builds, foreign keys and partitions, beside other writers.

setup
{
    CREATE TABLE accounts (k int PRIMARY KEY, v int) USING columnar;
    CREATE TABLE payments (account int REFERENCES accounts) USING columnar;
    CREATE TABLE parted (k int, v int) PARTITION BY LIST (k);
    CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1) USING columnar;
    CREATE TABLE parted_2 PARTITION OF parted FOR VALUES IN (2) USING columnar;
    INSERT INTO accounts VALUES (1, 10), (2, 20);
    INSERT INTO parted VALUES (1, 0);
}
teardown { DROP TABLE accounts, payments, parted; }

session a
setup { BEGIN; }
step a_write { INSERT INTO accounts VALUES (3, 30); UPDATE accounts SET v = 11 WHERE k = 1; }
step a_duplicate { INSERT INTO accounts VALUES (4, 20); }
step a_pay { INSERT INTO payments VALUES (1); }
step a_close { DELETE FROM accounts WHERE k = 1; }
step a_move { UPDATE parted SET k = 2; }
step a_commit { COMMIT; }

session b
step b_index { CREATE UNIQUE INDEX CONCURRENTLY ON accounts (v); }
step b_look_up { SET enable_seqscan = off; SELECT * FROM accounts WHERE v > 0 ORDER BY v; }
step b_update { UPDATE accounts SET v = 0 WHERE k = 1; }
step b_pay { INSERT INTO payments VALUES (1); }
step b_close { DELETE FROM accounts WHERE k = 1; }
step b_update_moved { UPDATE parted SET v = 1; }
step b_done { RESET ALL; }

session keeper
step compact { DO $$ BEGIN PERFORM columnar.compact('accounts'); END $$; }

permutation compact a_write b_index a_commit b_look_up b_done
permutation compact a_duplicate b_index a_commit b_done

# A reference blocks deleting its target, but not updating the other columns.
permutation a_pay compact b_update b_close a_commit
permutation compact a_close b_pay a_commit

permutation a_move b_update_moved a_commit
