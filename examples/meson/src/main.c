/* Each argument orders so many crates. Ordering more than ten in all crashes the shop. */
#include "ut_shop.h"
#include "warehouse.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int order = 1; order < argc; order++) {
        long crates = strtol(argv[order], NULL, 10);
        Trc_Shop_Order(order, crates);
        warehouse_take("tea", crates);
    }
    Trc_Shop_Closed(argc - 1);
    return 0;
}
