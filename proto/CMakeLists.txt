find_package(Protobuf REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(protos members usage builds)
list(TRANSFORM protos PREPEND opkiln/v1/)
list(TRANSFORM protos APPEND .pb.cc OUTPUT_VARIABLE message_sources)
list(TRANSFORM protos APPEND .pb.h OUTPUT_VARIABLE message_headers)
set(service opkiln/v1/service)
list(APPEND protos ${service})
list(TRANSFORM protos APPEND .proto)

add_custom_command(
  OUTPUT ${message_sources} ${message_headers} ${service}.pb.cc ${service}.pb.h ${service}.grpc.pb.cc
         ${service}.grpc.pb.h
  COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${protos}
  COMMAND protobuf::protoc --grpc_out=${CMAKE_CURRENT_BINARY_DIR} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}
          ${service}.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${protos})
add_custom_target(opkiln_generated DEPENDS ${service}.grpc.pb.h)

# The messages come apart from the service, so that only the transport pays for gRPC's headers.
add_library(opkiln_messages STATIC ${message_sources})
add_dependencies(opkiln_messages opkiln_generated)
target_include_directories(opkiln_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(opkiln_messages PUBLIC protobuf::libprotobuf)

add_library(opkiln_stubs STATIC ${service}.grpc.pb.cc)
target_link_libraries(opkiln_stubs PUBLIC opkiln_messages PkgConfig::GRPC)
# Optimising this glue takes a minute and gains nothing.
target_compile_options(opkiln_stubs PRIVATE -O0)

# Reflection needs the service's descriptor. Nothing refers to it, so from an archive it would not be linked.
add_library(opkiln_descriptor OBJECT ${service}.pb.cc)
target_link_libraries(opkiln_descriptor PUBLIC opkiln_messages)
