# cmake -B build && cmake --build build && ctest --test-dir build
# TDF_TRACE=all TDF_TRACE_FILE=shop.trace build/shop 4 9
# tdfc decode --catalog=build/shop.dat shop.trace

cmake_minimum_required(VERSION 3.20)
project(shop VERSION 1.1 LANGUAGES C)

# A release has untraced/, with which -DTDF_DISABLE_TRACING=ON needs no tdfc.
if(TDF_DISABLE_TRACING AND EXISTS "${PROJECT_SOURCE_DIR}/untraced")
    include(untraced/tdfc.cmake)
else()
    find_package(tdfc 2.0 REQUIRED)
endif()

add_library(warehouse STATIC src/warehouse.c)
tdfc_add_modules(warehouse src/warehouse.tdf)

add_executable(shop src/main.c)
target_link_libraries(shop PRIVATE warehouse)
tdfc_add_modules(shop src/shop.tdf)
install(TARGETS shop)

# Optional: one catalog to install, and a test of the calls and of the last release's traces.
tdfc_add_catalog(shop.dat TARGETS shop warehouse DESTINATION share/shop)
enable_testing()
tdfc_add_test(tracepoints TARGETS shop warehouse AGAINST releases/shop-1.0.tdf)

# Optional: build the target tdfc_untraced before packing a release.
tdfc_add_untraced(untraced TARGETS shop warehouse)
