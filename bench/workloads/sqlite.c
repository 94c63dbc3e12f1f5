/* SQLite in memory: inserts, an index, grouping, a join, updates and deletes. */
#include <sqlite3.h>
#include <string.h>

#include "bench/workloads/workload.h"

static const char script[] =
	"CREATE TABLE item(id INTEGER PRIMARY KEY, shelf INTEGER, name TEXT);"
	"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)"
	"  INSERT INTO item SELECT i, i * 7919 % 101, printf('item %x', i * 40503) FROM n;"
	"CREATE INDEX by_name ON item(name);"
	"SELECT max(name) FROM item GROUP BY shelf ORDER BY count(*);"
	"SELECT count(*) FROM item a JOIN item b ON a.shelf = b.id WHERE a.name > b.name;"
	"UPDATE item SET name = upper(name) WHERE shelf < 30;"
	"DELETE FROM item WHERE name LIKE '%a%';"
	"SELECT group_concat(name) FROM item;";

static int add_row(void *sum, int count, char **values, char **names)
{
	(void)count, (void)names;
	*(uint64_t *)sum += strlen(values[0]);
	return 0;
}

uint64_t workload_round(void)
{
	sqlite3 *database;
	uint64_t sum = 0;

	workload_check(!sqlite3_open(":memory:", &database), "opening the database");
	workload_check(!sqlite3_exec(database, script, add_row, &sum, NULL), "the script");
	sqlite3_close(database);
	return sum;
}
