#include "warehouse.h"

#include "ut_stock.h"

static long in_stock = 10;

void warehouse_take(const char *goods, long crates)
{
    in_stock -= crates;
    Trc_Stock_Taken(goods, in_stock);
    Assert_Stock_True(in_stock >= 0);
}
