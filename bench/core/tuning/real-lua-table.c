/* Lua's tables with dense keys, and with scattered ones. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

#include "bench/core/pair.h"

static const char first[] = "local t, s = {}, 0 for i = 1, 100000 do t[i * 1] = i end "
			    "for i = 1, 100000 do s = s + t[i * 1] end return s";
static const char second[] = "local t, s = {}, 0 for i = 1, 100000 do t[i * 7919] = i end "
			     "for i = 1, 100000 do s = s + t[i * 7919] end return s";

uint64_t workload_round(void)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	workload_check(!luaL_dostring(lua, SECOND ? second : first), "the script");
	return (uint64_t)lua_tointeger(lua, -1);
}
