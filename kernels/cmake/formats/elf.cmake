# Linux and Android.
set(os_sources os/posix.cc)
set(link_flags -Wl,--gc-sections,--as-needed,-z,relro,-z,now,-z,noseparate-code)
set(strip_flags -s -Wl,--build-id=none)
set(libraries -lm)
set(library_exports -Wl,--version-script,${root}/cmake/exports.map)
set(drop_in_exports -Wl,--version-script,${drop_in_symbols})
set(java_exports ${library_exports})

if(glibc)
  # Linked before the C library, and never shipped. Its source says why.
  set(stand_in_source os/old_glibc.c)
  set(stand_in_flags -fPIC -fno-builtin -nostdlib -Wl,-soname,libpthread.so.0)
  set(link_flags ${link_flags} -Wl,--no-as-needed)
endif()
if(android)
  set(link_flags ${link_flags} -Wl,-z,max-page-size=16384,-z,common-page-size=16384)
endif()

# CMake does the rest in its own way.
set(library lib/libopkiln.so)
set(drop_in lib/libonnxruntime.so)
set(java lib/libopkiln_jni.so)
set(runner bin/opkiln-run)
set(library_naming -Wl,-soname,libopkiln.so,-z,defs,-Map,${map})
# It has nothing to construct or destroy.
set(java_naming -nostartfiles -Wl,-soname,libopkiln_jni.so,-z,defs)
set(runner_naming -Wl,-rpath,$ORIGIN/../lib)
if(android)
  # An app's package takes only names that end in .so.
  set(drop_in_naming -Wl,-soname,libonnxruntime.so,-z,defs)
else()
  set(drop_in_naming -Wl,-soname,libonnxruntime.so.${drop_in_soversion},-z,defs)
  set(drop_in_copy lib/libonnxruntime.so.${drop_in_soversion})
endif()
