cmake_minimum_required(VERSION 3.25)
project(opkiln VERSION 0.1.0 LANGUAGES C CXX)

option(OPKILN_WERROR "Treat warnings as errors" OFF)
option(OPKILN_TESTS "Build the tests" ON)
option(OPKILN_BENCHMARKS "Build the benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${OPKILN_WERROR}>:-Werror>)

find_package(fmt REQUIRED)

add_subdirectory(kernels)
add_subdirectory(support)
add_subdirectory(storage)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)

if(OPKILN_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  file(GLOB areas CONFIGURE_DEPENDS tests/unit/*/CMakeLists.txt)
  foreach(area ${areas})
    cmake_path(GET area PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()

if(OPKILN_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_subdirectory(tests/bench)
endif()
