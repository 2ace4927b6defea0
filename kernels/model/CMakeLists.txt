find_program(FLATC flatc REQUIRED)
set(generated ${CMAKE_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/ort_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/ort.fbs
  DEPENDS ort.fbs)
add_custom_target(opkiln_ort_schema DEPENDS ${generated}/ort_generated.h)

add_library(opkiln_model STATIC
  attributes.cc channel_blocks.cc graph_builder.cc name_table.cc onnx_library.cc onnx_reader.cc onnx_values.cc
  ort_reader.cc ort_table.cc reader.cc store.cc tensor_data.cc terms.cc wire.cc)
add_dependencies(opkiln_model opkiln_ort_schema)
target_include_directories(opkiln_model SYSTEM PUBLIC ${generated})
target_link_libraries(opkiln_model PUBLIC opkiln_base)
