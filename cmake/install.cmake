# This file defines `cmake --install` and the Debian package. The installed parts find each other by relative paths,
# so an installation can be moved, and a wheel can hold the component `runtime` unchanged.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(gpuseg PROPERTIES INSTALL_RPATH $ORIGIN/${library_from_program})

install(TARGETS gpuseg COMPONENT runtime)
install(TARGETS gpuseg-dicom DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpuseg-helpers COMPONENT runtime)
install(TARGETS gpuseg_library EXPORT gpuseg
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

install(DIRECTORY host/include/gpuseg TYPE INCLUDE COMPONENT development)
install(EXPORT gpuseg NAMESPACE gpuseg:: FILE gpuseg-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/gpuseg
        COMPONENT development)
write_basic_package_version_file(gpuseg-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gpuseg-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/gpuseg
        COMPONENT development)

install(FILES README.md CHANGELOG.md CITATION.cff CONTRIBUTING.md LICENSE NOTICE TYPE DOC COMPONENT manual)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT manual)
install(DIRECTORY docs examples TYPE DOC COMPONENT manual PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gpuseg authors")
set(CPACK_PACKAGE_DESCRIPTION
    "A program and a C++ library that label enamel, dentine and pulp, or CSF, grey\nand white matter, on NVIDIA GPUs or the CPU, and measure and mesh the labels.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "calculix-ccx, tetgen")
include(CPack)
