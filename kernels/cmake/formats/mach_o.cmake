# macOS and iOS. Hidden visibility is enough to keep the exports to the API.
set(os_sources os/posix.cc)
set(link_flags -Wl,-dead_strip)
set(strip_flags -Wl,-S,-x)

# CMake does the rest in its own way.
set(library lib/libopkiln.dylib)
set(drop_in lib/libonnxruntime.dylib)
set(runner bin/opkiln-run)
set(library_naming -Wl,-install_name,@rpath/libopkiln.dylib -Wl,-headerpad_max_install_names)
set(drop_in_naming -Wl,-install_name,@rpath/libonnxruntime.dylib -Wl,-headerpad_max_install_names)
set(runner_naming -Wl,-rpath,@executable_path/../lib)
