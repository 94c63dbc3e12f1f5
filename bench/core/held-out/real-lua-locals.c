/* A loop of Lua on local variables, and on global ones. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

#include "bench/core/pair.h"

static const char first[] = "local s, n = 0, 3 "
			    "for i = 1, 700000 do s = s + (i & n) end return s";
static const char second[] = "s, n = 0, 3 "
			     "for i = 1, 700000 do s = s + (i & n) end return s";

uint64_t workload_round(void)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	workload_check(!luaL_dostring(lua, SECOND ? second : first), "the script");
	return (uint64_t)lua_tointeger(lua, -1);
}
