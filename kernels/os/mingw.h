// The build includes this before every source for Windows. libstdc++ asks for MinGW's own printf and strtod,
// which take 40 KB; those of the system's Universal C Runtime are as good.
#pragma once

#include <version>

#undef __USE_MINGW_ANSI_STDIO
#define __USE_MINGW_ANSI_STDIO 0
