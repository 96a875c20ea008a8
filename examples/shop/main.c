/* A shop with a bug: the manager withdraws an item, and a clerk then sells it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: for pthread_setname_np */
#endif

#include "ut_shop.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { CLERKS = 2, ITEMS = 3, ORDERS_BEFORE_WITHDRAWAL = 1000 };

typedef enum Stock { STOCK_ON_SALE, STOCK_WITHDRAWN } Stock;
UT_SHOP_MATCH_UPPER(Stock, STOCK_); /* compiles only while shop.tdf has the same numbers */

typedef struct Shelf {
    const char *item;
    unsigned cents;
    Stock stock;
} Shelf;

static Shelf shelves[ITEMS] = {
    {"tea", 250, STOCK_ON_SALE},
    {"jam", 410, STOCK_ON_SALE},
    {"rye", 320, STOCK_ON_SALE},
};
static atomic_int orders;

static const Shelf *find(const char *item)
{
    for (int i = 0; i < ITEMS; i++)
        if (shelves[i].stock == STOCK_ON_SALE && strcmp(shelves[i].item, item) == 0)
            return &shelves[i];
    return NULL;
}

static void serve(int order, const char *item)
{
    Trc_Shop_serve_Entry(order, item);
    const Shelf *volatile shelf = find(item);
    Trc_Shop_found(item, shelf);
    unsigned cents = shelf->cents; /* NOLINT(clang-analyzer-core.NullDereference): the bug */
    Assert_Shop_true(cents > 0);
    Trc_Shop_serve_Exit(order, cents);
}

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;

static void *clerk(void *name)
{
    pthread_setname_np(pthread_self(), name);
    for (;;) {
        TdfrtSpan visit = Trc_Shop_visit_begin();
        Trc_Shop_queue_Entry();
        pthread_mutex_lock(&till);
        Trc_Shop_queue_Exit();
        int order = ++orders;
        serve(order, shelves[order % ITEMS].item);
        pthread_mutex_unlock(&till);
        Trc_Shop_visit(visit, order);
        sched_yield();
    }
    return NULL;
}

int main(void)
{
    static char names[CLERKS][sizeof "clerk-1"] = {"clerk-1", "clerk-2"};
    pthread_t clerks[CLERKS];
    for (int i = 0; i < CLERKS; i++)
        pthread_create(&clerks[i], NULL, clerk, names[i]);
    while (orders < ORDERS_BEFORE_WITHDRAWAL)
        sched_yield();

    pthread_mutex_lock(&till);
    shelves[1].stock = STOCK_WITHDRAWN;
    Trc_Shop_stock(shelves[1].item, shelves[1].stock);
    pthread_mutex_unlock(&till);
    return pthread_join(clerks[0], NULL);
}
