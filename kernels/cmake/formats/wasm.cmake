# WebAssembly, with Emscripten.
set(os_sources os/web.cc)
set(flags ${flags} -fno-PIC)

# Only the server links a module. web/opkiln.mjs takes the place of Emscripten's loader, which is many times larger.
set(library lib/opkiln.wasm)
set(library_naming
    -Os --no-entry -sSTANDALONE_WASM -sSUPPORT_LONGJMP=0 -sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0
    -sMALLOC=emmalloc -sTOTAL_STACK=1MB -sINITIAL_MEMORY=4MB -sALLOW_MEMORY_GROWTH -Wl,--print-map,--no-demangle
    -sEXPORTED_FUNCTIONS=_opkiln_open_memory,_opkiln_inputs,_opkiln_overridable_inputs,_opkiln_outputs,_opkiln_run,_opkiln_perform,_malloc,_free)
