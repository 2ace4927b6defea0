# cmake -S examples/custom_operator -B app -DCMAKE_PREFIX_PATH=$PWD/libopkiln && cmake --build app
cmake_minimum_required(VERSION 3.16)
project(repeat C)

find_package(opkiln REQUIRED)

add_executable(repeat main.c)
target_link_libraries(repeat PRIVATE opkiln::static)
