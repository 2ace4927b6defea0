# Windows 10 and later, with MinGW-w64, on the system's Universal C Runtime whatever the toolchain's default.
set(os_sources os/windows.cc)
set(flags ${flags} -D_UCRT -D__MSVCRT_VERSION__=0xE00 -include os/mingw.h)
set(link_flags -Wl,--gc-sections,--no-insert-timestamp)
set(strip_flags -s)
set(library_exports ${definitions})
set(drop_in_exports ${root}/cmake/onnxruntime.def)

if(gcc)
  # GCC spills AVX registers as if Windows aligned the stack for them.
  set(flags ${flags} -Wa,-muse-unaligned-vector-move)
  set(libraries -nodefaultlibs -Wl,--start-group,-lmingw32,-lucrt,-lmingwex,-lgcc,-lkernel32,--end-group)
endif()

# CMake does the rest in its own way.
set(library bin/opkiln.dll)
set(drop_in bin/onnxruntime.dll)
set(runner bin/opkiln-run.exe)
set(library_naming -Wl,--out-implib,${out}/lib/libopkiln.dll.a,-Map,${map})
set(drop_in_naming -Wl,--out-implib,${out}/lib/libonnxruntime.dll.a)
