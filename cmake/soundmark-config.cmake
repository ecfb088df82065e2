include(${CMAKE_CURRENT_LIST_DIR}/soundmark-targets.cmake)

# A library that comes with its own libstdc++ was built by GCC 14. A program must load that one if its own is older.
get_filename_component(soundmark_runtime ${CMAKE_CURRENT_LIST_DIR}/../../soundmark/libstdc++.so.6 ABSOLUTE)
if(EXISTS ${soundmark_runtime} AND NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 14))
  set_property(TARGET soundmark::soundmark APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${soundmark_runtime})
endif()
unset(soundmark_runtime)
