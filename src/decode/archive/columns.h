/* Gathers the records of one frame in columns, in which like stands beside like. */
#ifndef DECODE_ARCHIVE_COLUMNS_H
#define DECODE_ARCHIVE_COLUMNS_H

#include "decode/archive/descriptions.h"
#include "decode/archive/frame.h"

enum { COLUMN_CACHE_BITS = 10, COLUMN_CACHE_SIZE = 1 << COLUMN_CACHE_BITS };

/* What lasts for one frame. */
typedef struct ColumnTables {
    Arena arena;
    Map shapes;
    Map threads;
    ARRAY_OF(struct FrameThread *) thread_list;
    struct Shape *shape_cache[COLUMN_CACHE_SIZE];
    struct FrameThread *thread_cache[COLUMN_CACHE_SIZE];
    uint64_t ticks; /* of the last record */
    uint32_t count;
    size_t longest_record;
} ColumnTables;

/* Zero-initialise it, except for the descriptions. */
typedef struct Columns {
    Descriptions *descriptions;
    ColumnTables tables;
    Buffer thread_table;
    Buffer shape_table;
    Buffer parts[1 + COLUMN_COUNT];
} Columns;

/* Returns whether the frame is full. */
bool columns_add(Columns *columns, const Record *record);
/* Appends the stored bytes of a frame that has a record, completes its header, and starts anew. */
void columns_pack(Columns *columns, Codec *codec, FrameHeader *header, Buffer *out);
void columns_free(Columns *columns);

#endif
