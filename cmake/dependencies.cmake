# The libraries that Wavesmith uses. They are linked by name, so that the linker takes the archive for the command and
# the shared object for the shared library.

find_package(PkgConfig REQUIRED)

pkg_check_modules(packaged REQUIRED yaml-0.1 msgpack zlib libzstd libxxhash libmd)
pkg_check_modules(jansson REQUIRED jansson) # For the command alone.
find_library(iberty_library iberty REQUIRED)

include_directories(SYSTEM ${packaged_INCLUDE_DIRS})
link_directories(${packaged_LIBRARY_DIRS} ${jansson_LIBRARY_DIRS})
set(packaged_libraries ${packaged_LIBRARIES} iberty)
set(system_libraries m pthread)
set(dependencies ${packaged_libraries} ${system_libraries})
