/* Two threads with a database each. SQLite counts all allocations under one static mutex. */
#include <sqlite3.h>
#include <stdlib.h>

#include "bench/memory/threads.h"

static void *query(void *unused)
{
	sqlite3 *database;

	if (sqlite3_open(":memory:", &database) ||
	    sqlite3_exec(
		    database,
		    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8000)"
		    "SELECT max(upper(printf('item %x', i))) FROM n",
		    NULL, NULL, NULL))
		exit(1);
	sqlite3_close(database);
	return unused;
}

int main(void)
{
	return run_twice(query);
}
