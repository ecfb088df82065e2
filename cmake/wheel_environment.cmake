# pip builds with this: it makes the environment that `make` would, and takes the compiler and the libraries from it.
get_filename_component(root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(environment ${root}/.env/build)
execute_process(COMMAND make -s -C ${root} .env/build/.ready COMMAND_ERROR_IS_FATAL ANY)
set(CMAKE_CXX_COMPILER ${environment}/bin/g++)
set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${root} ${environment}/bin/ccache)
# With the default preset's flags, the compiler cache of an earlier `make` serves.
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
list(PREPEND CMAKE_PREFIX_PATH ${environment})
set(SOUNDMARK_BUNDLE ${environment} CACHE PATH "")
