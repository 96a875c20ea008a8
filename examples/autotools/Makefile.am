## autoreconf --install && ./configure && make check
## TDF_TRACE=all TDF_TRACE_FILE=shop.trace ./shop 4 9
## tdfc decode --catalog=shop.dat shop.trace

bin_PROGRAMS = shop
shop_SOURCES = src/main.c src/warehouse.c src/warehouse.h

## Generated files are named after the module, and warehouse.tdf says Executable=stock.
nodist_shop_SOURCES = src/ut_shop.c src/ut_stock.c
TDFC_FILES = src/shop.tdf src/warehouse.tdf

## Optional: one catalog to install, and a release whose traces must still decode.
TDFC_CATALOG = shop.dat
TDFC_RELEASES = releases/shop-1.0.tdf

@TDFC_RULES@
