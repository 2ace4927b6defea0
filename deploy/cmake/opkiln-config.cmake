# Gives the target opkiln::client.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(LibArchive)
find_dependency(OpenSSL)
find_dependency(PkgConfig)
find_dependency(Protobuf)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)

include(${CMAKE_CURRENT_LIST_DIR}/opkiln-targets.cmake)
