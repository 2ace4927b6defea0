# Linux and Android.
set(os_sources os/posix.cc)
set(link_flags -Wl,--gc-sections,--as-needed,-z,relro,-z,now,-z,noseparate-code)
set(strip_flags -s -Wl,--build-id=none)
set(libraries -lm)
# It has nothing to construct or destroy.
set(library_exports -nostartfiles -Wl,--version-script,${root}/cmake/exports.map)
set(drop_in_exports -Wl,--version-script,${drop_in_symbols})
set(java_exports ${library_exports})

if(small AND gcc)
  # It takes seconds with each link. The objects also have plain code, for the archive and the map.
  set(flags ${flags} -flto -ffat-lto-objects -fno-plt)
  set(link_flags ${link_flags} -flto -flto-partition=one -Oz)
  set(plain_link_flags -fno-lto)
endif()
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
set(library_naming -Wl,-soname,libopkiln.so,-z,defs)
set(java_naming -Wl,-soname,libopkiln_jni.so,-z,defs)
set(runner_naming -Wl,-rpath,$ORIGIN/../lib)
if(small AND gcc)
  # Only a link of the plain code tells which source each byte is from.
  set(map_flags ${plain_link_flags} ${library_exports} -Wl,-Map,${map})
else()
  set(library_naming ${library_naming} -Wl,-Map,${map})
endif()
if(android)
  # An app's package takes only names that end in .so.
  set(drop_in_naming -Wl,-soname,libonnxruntime.so,-z,defs)
else()
  set(drop_in_naming -Wl,-soname,libonnxruntime.so.${drop_in_soversion},-z,defs)
  set(drop_in_copy lib/libonnxruntime.so.${drop_in_soversion})
endif()
