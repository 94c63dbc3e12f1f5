/* SQLite inserts keys in order, and scattered. */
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
	execute("CREATE TABLE t(a INTEGER PRIMARY KEY, b)");
}

uint64_t workload_round(void)
{
	execute(SECOND ? "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < "
			 "30000)"
			 "INSERT INTO t SELECT i * 7919 % 30011, i FROM n"
		       : "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < "
			 "30000)"
			 "INSERT INTO t SELECT i * 1 % 30011, i FROM n");
	return (uint64_t)sqlite3_total_changes(database);
}
