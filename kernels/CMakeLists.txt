# The device library. It builds alone, with every kernel or with those of a type header:
#   cmake -S kernels -B build [-DOPKILN_SELECTION=FOLDER_OF_opkiln_selection.h] [-DOPKILN_CPU_FLAGS=...]
cmake_minimum_required(VERSION 3.25)
project(opkiln_kernels LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(default_cpu_flags -march=x86-64-v3)
endif()
set(OPKILN_CPU_FLAGS "${default_cpu_flags}" CACHE STRING "The instruction set of libopkiln")
set(OPKILN_SELECTION "" CACHE PATH "The folder of an opkiln_selection.h; empty for every kernel")

# The server links these two as well, compiled for itself.
add_subdirectory(base)
add_subdirectory(model)

include(cmake/describe.cmake)
set(generated ${CMAKE_BINARY_DIR}/generated)

add_custom_command(
  OUTPUT ${generated}/kernels.stamp
  BYPRODUCTS ${generated}/opkiln_selection.h ${generated}/kernel_files.inc ${generated}/optimization_files.inc
  COMMAND ${CMAKE_COMMAND} -DOPS=${PROJECT_SOURCE_DIR}/ops -DOUTPUT=${generated} -P
          ${PROJECT_SOURCE_DIR}/cmake/list_kernels.cmake
  COMMAND ${CMAKE_COMMAND} -E touch ${generated}/kernels.stamp
  DEPENDS ${operators_sources} ${patterns_sources} ${passes_sources} cmake/list_kernels.cmake)
add_custom_target(opkiln_kernel_list DEPENDS ${generated}/kernels.stamp)

function(opkiln_device_code target)
  add_dependencies(${target} opkiln_kernel_list opkiln_ort_schema)
  target_include_directories(${target} PUBLIC . PRIVATE ${OPKILN_SELECTION} ${generated})
  target_compile_options(${target} PRIVATE ${compile_options} ${OPKILN_CPU_FLAGS})
  if(NOT OPKILN_SELECTION)
    target_compile_definitions(${target} PRIVATE OPKILN_ALL_KERNELS)
  endif()
endfunction()

# All of the library but its C API. Only the runtime differs in the checked build.
list(APPEND runtime_sources ${loading_sources})
set(runtime ${runtime_sources})
list(FILTER runtime INCLUDE REGEX "/(runtime|passes)/[^/]*$")
list(REMOVE_ITEM runtime_sources ${runtime})
add_library(opkiln_kernels OBJECT ${operators_sources} ${microkernels_sources} ${runtime_sources} ${os_sources}
                                  ${patterns_sources} ${passes_sources} ${onnx_reader_sources} ${ort_reader_sources})
add_library(opkiln_device STATIC $<TARGET_OBJECTS:opkiln_kernels> ${runtime})
opkiln_device_code(opkiln_kernels)
opkiln_device_code(opkiln_device)

add_library(opkiln_shared SHARED ${c_api_sources})
# With custom operators. Of the runtime only two sources differ, and these take the place of the archive's.
set(with_custom_operators ${custom_sources} api/session.cc runtime/program_layout.cc)
add_library(opkiln_onnxruntime SHARED ${drop_in_sources} ${custom_drop_in_sources} ${with_custom_operators})
target_compile_definitions(opkiln_onnxruntime PRIVATE OPKILN_CUSTOM_OPERATORS)
target_link_options(opkiln_onnxruntime PRIVATE -Wl,-z,nodelete)
target_include_directories(opkiln_onnxruntime SYSTEM PRIVATE ${generated})
set_target_properties(opkiln_onnxruntime PROPERTIES OUTPUT_NAME onnxruntime SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
add_executable(opkiln-run ${runner_sources})
target_link_libraries(opkiln-run PRIVATE opkiln_shared)
set_target_properties(opkiln_shared PROPERTIES OUTPUT_NAME opkiln LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
foreach(target opkiln_shared opkiln_onnxruntime opkiln-run)
  target_compile_options(${target} PRIVATE ${compile_options} ${OPKILN_CPU_FLAGS})
  target_link_libraries(${target} PRIVATE opkiln_device m)
  target_link_options(${target} PRIVATE -Wl,--gc-sections -Wl,--as-needed)
endforeach()

# Only Emscripten links these. They are compiled here for the warnings.
add_library(opkiln_web OBJECT os/web.cc web/operators.cc web/survey.cc)
target_include_directories(opkiln_web PRIVATE .)

if(NOT PROJECT_IS_TOP_LEVEL)
  # For the tests: the same kernels, on a runtime that audits them.
  add_library(opkiln_checked_device STATIC $<TARGET_OBJECTS:opkiln_kernels> ${runtime} checked/audit.cc)
  add_library(opkiln_checked SHARED ${c_api_sources})
  opkiln_device_code(opkiln_checked_device)
  opkiln_device_code(opkiln_checked)
  target_compile_definitions(opkiln_checked_device PRIVATE OPKILN_CHECKED)
  target_link_libraries(opkiln_checked PRIVATE opkiln_checked_device m)
  set_target_properties(opkiln_checked PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

  # The same with custom operators.
  add_library(opkiln_custom SHARED ${c_api_sources} ${custom_api_sources} ${with_custom_operators})
  opkiln_device_code(opkiln_custom)
  target_compile_definitions(opkiln_custom PRIVATE OPKILN_CHECKED OPKILN_CUSTOM_OPERATORS)
  target_link_libraries(opkiln_custom PRIVATE opkiln_checked_device m)
  set_target_properties(opkiln_custom PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

  # The kernels' declarations without their code, for the server. A source with a header is shared code.
  file(GLOB shared_code CONFIGURE_DEPENDS ops/*/*.h)
  list(TRANSFORM shared_code REPLACE "h$" "cc")
  list(FILTER shared_code EXCLUDE REGEX "/(regex|tree_shape|unicode).cc$") # Verdicts call these.
  list(REMOVE_ITEM operators_sources ${shared_code})
  add_library(opkiln_declared OBJECT selection/verdict.cc ${operators_sources})
  add_library(opkiln_declarations STATIC declarations/declarations.cc $<TARGET_OBJECTS:opkiln_declared>)
  foreach(target opkiln_declared opkiln_declarations)
    target_link_libraries(${target} PUBLIC opkiln_model)
    add_dependencies(${target} opkiln_kernel_list)
    target_include_directories(${target} PUBLIC . ${generated})
    target_compile_definitions(${target} PRIVATE OPKILN_DECLARATIONS_ONLY)
    target_compile_options(${target} PRIVATE -O1 -fopenmp-simd -w)
  endforeach()

  # Other targets have these sources too, and linters need each only once.
  set_target_properties(opkiln_base opkiln_model opkiln_device opkiln_checked opkiln_declared
                        PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
