#pragma once

// Declares a function that web/opkiln.mjs gives the module. Other compilers see such files for the warnings.
#if defined(__wasm__)
#define OPKILN_FROM_JAVASCRIPT(name) [[clang::import_module("opkiln"), clang::import_name(name)]]
#else
#define OPKILN_FROM_JAVASCRIPT(name)
#endif
