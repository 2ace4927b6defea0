# Usage depends on the analysis, the readers, the kernels' verdicts and the tables. Its stamp covers their whole
# folders, since a needless analysis costs little and a stale one can lose a kernel.
set(patterns "")
foreach(folder kernels server/ort server/usage support)
  list(APPEND patterns ${folder}/*.cc ${folder}/*.fbs ${folder}/*.h ${folder}/*.inc)
endforeach()
# These decide how it is stored, and whether a library can serve it.
list(APPEND patterns server/fleet/stored_usage.cc server/libraries/misses.cc server/libraries/selection.cc)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE stamped CONFIGURE_DEPENDS ${patterns})
list(JOIN stamped "\n" lines)
file(CONFIGURE OUTPUT stamped.txt CONTENT "${lines}")
add_custom_command(OUTPUT stamp.cc
                   COMMAND ${CMAKE_COMMAND} -DLIST=stamped.txt -DOUTPUT=stamp.cc -P ${CMAKE_CURRENT_SOURCE_DIR}/stamp.cmake
                   DEPENDS stamp.cmake ${CMAKE_CURRENT_BINARY_DIR}/stamped.txt ${stamped})

add_library(opkiln_usage STATIC analyze.cc chains.cc demands.cc inference.cc interface.cc node_kind.cc output_rules.cc
            patterns.cc ranks.cc schemas.cc stamp.cc text.cc usage.cc value_type.cc)
target_include_directories(opkiln_usage PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opkiln_usage PUBLIC opkiln_model opkiln_support PRIVATE opkiln_declarations)
