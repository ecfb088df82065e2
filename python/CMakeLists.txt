find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS native.cpp)
target_link_libraries(_native PRIVATE soundmark_api soundmark_timeline)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
target_compile_definitions(_native PRIVATE SOUNDMARK_VERSION="${PROJECT_VERSION}")
target_compile_options(_native PRIVATE -Wno-attributes)
soundmark_warnings(_native)

# With this folder on PYTHONPATH, the package runs from the build.
set(package ${CMAKE_CURRENT_BINARY_DIR}/soundmark)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS soundmark/*.py*)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
