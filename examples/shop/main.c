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

typedef struct Shelf {
    const char *item;
    unsigned cents;
    atomic_bool on_sale;
} Shelf;

static Shelf shelves[ITEMS] = {{"tea", 250, 1}, {"jam", 410, 1}, {"rye", 320, 1}};
static atomic_int orders;

static const Shelf *find(const char *item)
{
    for (int i = 0; i < ITEMS; i++)
        if (shelves[i].on_sale && strcmp(shelves[i].item, item) == 0)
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
    Trc_Shop_serve_Exit(cents);
}

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;

static void *clerk(void *name)
{
    pthread_setname_np(pthread_self(), name);
    for (;;) {
        Trc_Shop_queue_Entry();
        pthread_mutex_lock(&till);
        Trc_Shop_queue_Exit();
        int order = ++orders;
        serve(order, shelves[order % ITEMS].item);
        pthread_mutex_unlock(&till);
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
    shelves[1].on_sale = 0;
    Trc_Shop_withdrawn(shelves[1].item);
    pthread_mutex_unlock(&till);
    return pthread_join(clerks[0], NULL);
}
