# opkiln-static: the same command, linked so that it runs on any Linux. deploy/package builds it.
# Debian has no static fmt, so the files that use it are compiled again, with its headers alone.
set(sources "")
foreach(part opkiln opkiln_client opkiln_support)
  get_target_property(files ${part} SOURCES)
  get_target_property(folder ${part} SOURCE_DIR)
  list(TRANSFORM files PREPEND ${folder}/ REGEX "^[^/]")
  list(APPEND sources ${files})
endforeach()

add_executable(opkiln-static EXCLUDE_FROM_ALL ${sources})
set_target_properties(opkiln-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(opkiln-static PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/kernels)
target_include_directories(opkiln-static SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/proto)
target_compile_options(opkiln-static PRIVATE -ffunction-sections)
target_link_options(opkiln-static PRIVATE -static -s LINKER:--gc-sections)
# Of libarchive it takes only tar, which needs no other library.
list(JOIN GRPC_STATIC_LIBRARIES "," grpc_libraries)
target_link_libraries(opkiln-static PRIVATE fmt::fmt-header-only opkiln_model
  $<TARGET_FILE:opkiln_stubs> $<TARGET_FILE:opkiln_messages> "$<LINK_GROUP:RESCAN,${grpc_libraries},protobuf,archive>")
add_dependencies(opkiln-static opkiln_stubs opkiln_messages)
