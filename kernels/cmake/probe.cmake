# A project that builds nothing. It writes down, a word on each line, the commands that a toolchain file gives.
cmake_minimum_required(VERSION 3.25)
project(probe LANGUAGES C CXX)

if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  message(FATAL_ERROR "This toolchain does not make ELF files. Give it a source bundle: opkiln build --source")
endif()
if(NOT CMAKE_AR OR NOT CMAKE_OBJCOPY)
  message(FATAL_ERROR "The toolchain file must set CMAKE_AR and CMAKE_OBJCOPY")
endif()
file(WRITE ${CMAKE_BINARY_DIR}/tools.txt "${CMAKE_AR}\n${CMAKE_OBJCOPY}\n")

set(write_words [[printf '%s\n']])
set(CMAKE_DEPFILE_FLAGS_CXX "")
set(CMAKE_CXX_COMPILER_LAUNCHER "")
set(CMAKE_CXX_COMPILE_OBJECT "${write_words} <CMAKE_CXX_COMPILER> <DEFINES> <INCLUDES> <FLAGS> >compile.txt")
set(CMAKE_C_CREATE_SHARED_LIBRARY
    "${write_words} <CMAKE_C_COMPILER> <LANGUAGE_COMPILE_FLAGS> <LINK_FLAGS> <LINK_LIBRARIES> >link.txt")
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set(CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES "")

file(TOUCH ${CMAKE_BINARY_DIR}/empty.cc)
add_library(probe SHARED ${CMAKE_BINARY_DIR}/empty.cc)
set_target_properties(probe PROPERTIES LINKER_LANGUAGE C DEFINE_SYMBOL "" POSITION_INDEPENDENT_CODE OFF)
