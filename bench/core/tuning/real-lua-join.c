/* Lua builds a string with table.concat, and by appending. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

#include "bench/core/pair.h"

static const char first[] = "local t = {} for i = 1, 12000 do t[i] = i .. ',' end "
			    "return #table.concat(t)";
static const char second[] = "local s = '' for i = 1, 12000 do s = s .. i % 10 end "
			     "return #s";

uint64_t workload_round(void)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	workload_check(!luaL_dostring(lua, SECOND ? second : first), "the script");
	return (uint64_t)lua_tointeger(lua, -1);
}
