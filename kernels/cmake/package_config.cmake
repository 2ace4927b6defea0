# Defines opkiln::shared and opkiln::static.
if(TARGET opkiln::shared)
  return()
endif()
get_filename_component(_opkiln_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(opkiln::shared SHARED IMPORTED)
add_library(opkiln::static STATIC IMPORTED)
set_target_properties(opkiln::static PROPERTIES IMPORTED_LOCATION "${_opkiln_root}/lib/libopkiln.a")
if(WIN32)
  set_target_properties(opkiln::shared PROPERTIES IMPORTED_LOCATION "${_opkiln_root}/bin/opkiln.dll"
                                                  IMPORTED_IMPLIB "${_opkiln_root}/lib/libopkiln.dll.a")
  set_target_properties(opkiln::static PROPERTIES INTERFACE_LINK_LIBRARIES ucrt)
elseif(APPLE)
  set_target_properties(opkiln::shared PROPERTIES IMPORTED_LOCATION "${_opkiln_root}/lib/libopkiln.dylib")
else()
  set_target_properties(opkiln::shared PROPERTIES IMPORTED_LOCATION "${_opkiln_root}/lib/libopkiln.so")
  set_target_properties(opkiln::static PROPERTIES INTERFACE_LINK_LIBRARIES "m;-pthread")
endif()

# The copy is new whenever the bundle is another one, whatever the times of its files, and so apps are linked anew.
configure_file("${_opkiln_root}/manifest.json" "${CMAKE_CURRENT_BINARY_DIR}/opkiln-manifest.json" COPYONLY)
set_target_properties(opkiln::shared opkiln::static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_opkiln_root}/include"
  INTERFACE_LINK_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/opkiln-manifest.json")

unset(_opkiln_root)
