find_package(Boost REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(LibArchive REQUIRED)

add_library(opkiln_support STATIC archive.cc files.cc outline.cc process.cc sha256.cc spelling.cc text.cc)
target_include_directories(opkiln_support PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(opkiln_support PUBLIC fmt::fmt PRIVATE OpenSSL::Crypto LibArchive::LibArchive
                      $<BUILD_INTERFACE:Boost::headers>)
