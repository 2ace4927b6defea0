# `cmake --install`, find_package(opkiln) and the Debian package. The server carries the kernels' sources within
# itself, so the two programs are all that a deployment needs.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS opkiln opkiln-server)
# If it has been built, the server offers it for download.
install(PROGRAMS $<TARGET_FILE:opkiln-static> TYPE BIN OPTIONAL)
install(DIRECTORY proto/opkiln DESTINATION ${CMAKE_INSTALL_DATADIR}/opkiln/proto)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/opkiln)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/opkiln)
foreach(part client messages stubs support)
  set_target_properties(opkiln_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS opkiln_${part} EXPORT opkiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${headers})
endforeach()
add_library(opkiln::client ALIAS opkiln_client)
install(FILES client/client.h client/connection.h client/local_files.h DESTINATION ${headers}/client)
install(FILES support/archive.h support/files.h DESTINATION ${headers}/support)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/opkiln/v1 DESTINATION ${headers} FILES_MATCHING PATTERN *.pb.h)
install(EXPORT opkiln NAMESPACE opkiln:: FILE opkiln-targets.cmake DESTINATION ${package})
write_basic_package_version_file(opkiln-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES deploy/cmake/opkiln-config.cmake ${PROJECT_BINARY_DIR}/opkiln-config-version.cmake DESTINATION ${package})

# These have fixed places, so only the package holds them.
install(FILES deploy/debian/opkiln.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES deploy/debian/opkiln.toml DESTINATION /etc/opkiln COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} opkiln Unspecified / ${PROJECT_BINARY_DIR} opkiln service /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The opkiln project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Build server for ONNX kernel libraries reduced to a product's models")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The server, the opkiln command and the C++ client library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, ca-certificates, ccache, g++ (>= 4:12), ninja-build, passwd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, distcc, emscripten, g++-aarch64-linux-gnu, llvm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(file conffiles postinst prerm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/${file})
endforeach()
include(CPack)
