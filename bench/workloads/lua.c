/* Lua: calls, tables, the collector, strings, and errors, which leave by longjmp. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <time.h>

#include "bench/workloads/workload.h"

static const char script[] =
	"local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
	"local function tree(d) return d == 0 and {} or {tree(d - 1), tree(d - 1)} end\n"
	"local function size(t) return t[1] and 1 + size(t[1]) + size(t[2]) or 1 end\n"
	"local sum, numbers, words = fib(20) + size(tree(11)), {}, {}\n"
	"for i = 1, 2000 do numbers[i] = i * 7919 % 2003 end\n"
	"table.sort(numbers, function(a, b) return a > b end)\n"
	"for i = 1, 1000 do words[i] = string.format('%d:%.3f', numbers[i], math.sin(i)) end\n"
	"local text = table.concat(words, ' '):gsub('%d+', function(d) return #d end)\n"
	"for word in text:gmatch('%S+') do sum = sum + #word end\n"
	"for i = 1, 100 do sum = sum + select(2, pcall(error, i)) end\n"
	"return sum";

/* Lua seeds its hash tables from the time, which would change the work from run to run. */
time_t time(time_t *timer)
{
	(void)timer;
	return 0;
}

uint64_t workload_round(void)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	workload_check(!luaL_dostring(lua, script), "the script");
	uint64_t sum = (uint64_t)lua_tointeger(lua, -1);
	lua_close(lua);
	return sum;
}
