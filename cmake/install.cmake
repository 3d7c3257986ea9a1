# What `cmake --install` and CPack lay out. No installed file names the prefix, so the tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS wavesmith-command wavesmith-shared wavesmith-static wavesmith-instructions EXPORT wavesmith
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/wavesmith.h TYPE INCLUDE)
foreach(link IN LISTS command_links)
  install(FILES ${PROJECT_BINARY_DIR}/${link} TYPE BIN)
endforeach()
file(RELATIVE_PATH bin_from_links ${CMAKE_INSTALL_FULL_LIBEXECDIR}/wavesmith ${CMAKE_INSTALL_FULL_BINDIR})
make_tool_links(${PROJECT_BINARY_DIR}/installed-stand-ins ${bin_from_links}/wavesmith)
install(DIRECTORY ${PROJECT_BINARY_DIR}/installed-stand-ins/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/wavesmith)

install(FILES ${PROJECT_BINARY_DIR}/wavesmith.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME wavesmith DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion.zsh RENAME _wavesmith DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wavesmith)
install(EXPORT wavesmith NAMESPACE wavesmith:: FILE wavesmith-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(wavesmith-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/wavesmith-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependencies " -l" private_libraries)
configure_file(packaging/wavesmith.pc.in wavesmith.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/wavesmith.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Wavesmith project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The command, the C library and its header.")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS cpp)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
