# Into a prefix go the program, the trainer and the library. Into a wheel go the first two and the Python module.
include(CMakePackageConfigHelpers)

if(SOUNDMARK_PROGRAM)
  install(TARGETS soundmark DESTINATION bin)
endif()
if(SOUNDMARK_TRAINER)
  install(TARGETS soundmark-train DESTINATION libexec/soundmark)
endif()

if(SKBUILD)
  install(TARGETS _native DESTINATION .)
else()
  install(TARGETS soundmark_library EXPORT soundmark-targets LIBRARY DESTINATION lib)
  install(DIRECTORY include/ DESTINATION include)
  install(EXPORT soundmark-targets NAMESPACE soundmark:: DESTINATION lib/cmake/soundmark)
  write_basic_package_version_file(soundmark-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES cmake/soundmark-config.cmake ${PROJECT_BINARY_DIR}/soundmark-config-version.cmake
          DESTINATION lib/cmake/soundmark)
  install(DIRECTORY docs examples DESTINATION share/soundmark)
  install(FILES README.md CHANGELOG.md DESTINATION share/soundmark)
endif()

if(SOUNDMARK_BUNDLE)
  install(CODE "
    list(TRANSFORM CMAKE_INSTALL_MANIFEST_FILES PREPEND \"\$ENV{DESTDIR}\" OUTPUT_VARIABLE installed)
    execute_process(COMMAND \"${SOUNDMARK_BUNDLE}/bin/python\" \"${PROJECT_SOURCE_DIR}/scripts/bundle.py\" \"${SOUNDMARK_BUNDLE}\"
                    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" \${installed} COMMAND_ERROR_IS_FATAL ANY)")
endif()
