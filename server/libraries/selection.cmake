# The server carries the device library's sources, and the third-party headers that they include, within itself.
find_path(HIGHWAY_INCLUDE hwy/highway.h REQUIRED)
find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
find_path(APACHE_LICENCE_FOLDER Apache-2.0 PATHS /usr/share/common-licenses REQUIRED)
set(generated ${CMAKE_BINARY_DIR}/generated)

function(embed prefix folder)
  foreach(name IN LISTS ARGN)
    string(APPEND embedded "OPKILN_EMBED(\"${prefix}${name}\", \"${folder}/${name}\")\n")
    list(APPEND embedded_files ${folder}/${name})
  endforeach()
  return(PROPAGATE embedded embedded_files)
endfunction()

set(kernels ${PROJECT_SOURCE_DIR}/kernels)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${kernels} ${kernels}/*)
embed("" ${kernels} ${names})
file(GLOB names RELATIVE ${HIGHWAY_INCLUDE} ${HIGHWAY_INCLUDE}/hwy/*.h ${HIGHWAY_INCLUDE}/hwy/ops/*.h)
embed(third_party/ ${HIGHWAY_INCLUDE} ${names})
file(GLOB names RELATIVE ${FLATBUFFERS_INCLUDE} ${FLATBUFFERS_INCLUDE}/flatbuffers/*.h)
embed(third_party/ ${FLATBUFFERS_INCLUDE} ${names})
embed(third_party/ ${generated} ort_generated.h)
embed(licenses/ ${APACHE_LICENCE_FOLDER} Apache-2.0)
file(CONFIGURE OUTPUT ${generated}/embedded_files.inc CONTENT "${embedded}" @ONLY)

add_library(opkiln_selection STATIC libraries/custom_ops.cc
            libraries/description.cc libraries/linker_map.cc libraries/object_formats.cc libraries/misses.cc libraries/recipe.cc
            libraries/selection.cc libraries/selection_text.cc libraries/source_project.cc libraries/sources.cc
            libraries/stored_selection.cc libraries/target.cc libraries/wasm_image.cc)
set_source_files_properties(libraries/sources.cc PROPERTIES OBJECT_DEPENDS "${embedded_files}")
add_dependencies(opkiln_selection opkiln_kernel_list opkiln_ort_schema)
target_include_directories(opkiln_selection PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opkiln_selection PUBLIC opkiln_server_base opkiln_usage PRIVATE opkiln_declarations opkiln_stored_selection opkiln_support fmt::fmt)
