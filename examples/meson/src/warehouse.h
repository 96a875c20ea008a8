#ifndef WAREHOUSE_H
#define WAREHOUSE_H

void warehouse_take(const char *goods, long crates);

#endif
