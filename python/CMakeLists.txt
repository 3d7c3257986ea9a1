# Links the package and the library into one folder, so that PYTHONPATH=build/python works without an installation.
set(package ${CMAKE_CURRENT_BINARY_DIR}/wavesmith)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wavesmith wavesmith/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/wavesmith/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libwavesmith.so ${package}/libwavesmith.so SYMBOLIC)
