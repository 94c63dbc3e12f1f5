/* SQLite finds rows with an index, and without. */
#include <sqlite3.h>

#include "bench/core/pair.h"

static sqlite3 *database;

static void execute(const char *sql)
{
	workload_check(!sqlite3_exec(database, sql, NULL, NULL, NULL), sql);
}

void pair_prepare(void)
{
	workload_check(!sqlite3_open(":memory:", &database), "opening the database");
	execute("CREATE TABLE t(a, b);"
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)"
		"INSERT INTO t SELECT i * 7919 % 401, i FROM n");
	if (!SECOND)
		execute("CREATE INDEX by_a ON t(a)");
}

uint64_t workload_round(void)
{
	for (int i = 0; i < 1500; i++)
		execute("SELECT b FROM t WHERE a = 77");
	return (uint64_t)sqlite3_total_changes(database);
}
