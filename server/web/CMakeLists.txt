find_package(PkgConfig REQUIRED)
pkg_check_modules(ABSL_STRINGS REQUIRED IMPORTED_TARGET absl_strings)

set(embedded "")
set(embedded_files "")
set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${page} ${page}/*.html ${page}/*.css ${page}/*.js ${page}/*.svg)
embed("" ${page} ${names})
file(CONFIGURE OUTPUT page_files.inc CONTENT "${embedded}" @ONLY)
set_source_files_properties(page.cc PROPERTIES OBJECT_DEPENDS "${embedded_files}")

add_library(opkiln_http STATIC exchange.cc listener.cc page.cc query.cc routes.cc web_server.cc)
target_include_directories(opkiln_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(opkiln_http PUBLIC opkiln_fleet PRIVATE PkgConfig::HTTPLIB PkgConfig::ABSL_STRINGS)
