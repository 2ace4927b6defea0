# libopkiln, reduced to one product by include/opkiln_selection.h. It needs GCC 12 or Clang 14, or later.
#   cmake -S . -B build [--toolchain FILE] [-DCMAKE_CXX_FLAGS=-march=x86-64-v3]
#   cmake --build build
# Or use add_subdirectory, and link opkiln::shared, opkiln::static or opkiln::onnxruntime.
cmake_minimum_required(VERSION 3.21)
project(opkiln LANGUAGES C CXX)

include(sources.cmake)
option(OPKILN_RUNNER "Build opkiln-run" ${PROJECT_IS_TOP_LEVEL})
option(OPKILN_ONNXRUNTIME "Build libonnxruntime, which serves ONNX Runtime's C API" ${drop_in_wanted})

file(STRINGS kernels/cmake/flags.txt flags)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include_directories(include kernels)
include_directories(SYSTEM third_party)
add_compile_options(${flags} $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-c++11-narrowing$<SEMICOLON>-Wno-pass-failed>)
if(EMSCRIPTEN)
  add_compile_options("SHELL:-include \"${PROJECT_SOURCE_DIR}/kernels/os/libcxx.h\"")
endif()

set(microkernels ${library_sources})
list(FILTER microkernels INCLUDE REGEX "/simd/")
set_source_files_properties(${microkernels} PROPERTIES COMPILE_OPTIONS -O2)

add_library(opkiln_objects OBJECT ${library_sources})
set(objects $<TARGET_OBJECTS:opkiln_objects>)
find_package(Threads REQUIRED)

function(opkiln_library name kind file_name)
  add_library(opkiln_${name} ${kind} ${objects} ${ARGN})
  add_library(opkiln::${name} ALIAS opkiln_${name})
  set_target_properties(opkiln_${name} PROPERTIES OUTPUT_NAME ${file_name} LINKER_LANGUAGE C)
  target_include_directories(opkiln_${name} INTERFACE include)
  target_link_libraries(opkiln_${name} PRIVATE m Threads::Threads)
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    target_link_options(opkiln_${name} PRIVATE -Wl,--gc-sections,--as-needed
                        -Wl,--version-script,${PROJECT_SOURCE_DIR}/kernels/cmake/exports.map)
  endif()
endfunction()

opkiln_library(static STATIC opkiln)
if(NOT EMSCRIPTEN)
  opkiln_library(shared SHARED opkiln)
endif()
if(OPKILN_ONNXRUNTIME)
  opkiln_library(onnxruntime SHARED onnxruntime ${drop_in_sources})
  set_target_properties(opkiln_onnxruntime PROPERTIES SOVERSION 1)
endif()
if(OPKILN_RUNNER)
  add_executable(opkiln-run ${runner_sources})
  target_link_libraries(opkiln-run PRIVATE opkiln_static)
endif()
