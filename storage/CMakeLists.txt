find_package(SQLite3 3.37 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(absl REQUIRED)

add_custom_command(
  OUTPUT selection.pb.cc selection.pb.h
  COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR} storage/selection.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS selection.proto)
add_library(opkiln_stored_selection STATIC selection.pb.cc)
target_include_directories(opkiln_stored_selection SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(opkiln_stored_selection PUBLIC protobuf::libprotobuf absl::strings)

add_library(opkiln_storage STATIC backup.cc blob_store.cc builds.cc catalog.cc collection.cc database.cc
            debug_files.cc folder.cc footprint.cc membership.cc migrations.cc models.cc products.cc properties.cc releases.cc
            rollups.cc rotation.cc set_aside.cc staging.cc store.cc tokens.cc version4.cc weights.cc)
target_link_libraries(opkiln_storage PUBLIC opkiln_support PRIVATE opkiln_stored_selection SQLite::SQLite3)
