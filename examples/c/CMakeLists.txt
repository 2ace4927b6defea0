# cmake -S examples/c -B app -DCMAKE_PREFIX_PATH=$PWD/libopkiln && cmake --build app
cmake_minimum_required(VERSION 3.16)
project(classify C)

find_package(opkiln REQUIRED)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE opkiln::shared)

add_executable(classify-static classify.c)
target_link_libraries(classify-static PRIVATE opkiln::static)
