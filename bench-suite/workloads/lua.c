/* Runs a script with one argument. */
#include <stdio.h>
#include "lauxlib.h"
#include "lualib.h"

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  lua_State *lua = luaL_newstate();
  luaL_openlibs(lua);
  if (luaL_loadfile(lua, argv[1]) || (lua_pushstring(lua, argv[2]), lua_pcall(lua, 1, 0, 0))) {
    fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    return 1;
  }
  lua_close(lua);
}
