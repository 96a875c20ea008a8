/*
 * The program and its shared objects, as frames name them. An object is known by its build id and
 * path, not by its address, so a frame stays right when another object is loaded in its place.
 */
#include "base/text.h"
#include "runtime/recorder.h"
#include "runtime/stack/loader.h"
#include "runtime/stack/stack.h"

#include <errno.h>
#include <unistd.h>

enum { CACHE_SIZE = 128, CACHE_KEY_SHIFT = FRAME_OBJECT_BITS };

/* A handler cannot ask for these, and the host may have changed its root or directory since. */
static char program_path[PATH_MAX];
static char first_directory[PATH_MAX];

typedef struct Identity {
    const char *directory; /* for a relative name, or else empty */
    const char *name;
    uintptr_t bias;
    const uint8_t *build_id;
    uint32_t build_id_size;
} Identity;

static void find_build_id(Identity *identity, const uint8_t *notes, size_t size, size_t alignment)
{
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        const uint8_t *owner = notes + at + sizeof note;
        size_t body = (at + sizeof note + note.n_namesz + alignment - 1) / alignment * alignment;
        if (note.n_namesz > size || body > size || note.n_descsz > size - body)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(owner, "GNU", sizeof "GNU") == 0 && note.n_descsz <= MAX_BUILD_ID_SIZE) {
            identity->build_id = notes + body;
            identity->build_id_size = note.n_descsz;
        }
        at = (body + note.n_descsz + alignment - 1) / alignment * alignment;
    }
}

static Identity identify(const Image *image)
{
    const char *name = image->name;
    const ElfW(Phdr) *segments = image->segments;
    bool is_relative = *name && *name != '/' && strchr(name, '/');
    Identity identity = {is_relative ? first_directory : "", *name ? name : program_path,
                         image->bias, NULL, 0};
    for (size_t i = 0; i < image->segment_count && !identity.build_id; i++)
        if (segments[i].p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            find_build_id(&identity, (const uint8_t *)(image->bias + segments[i].p_vaddr),
                          segments[i].p_memsz, segments[i].p_align == 8 ? 8 : 4);
    return identity;
}

static bool describes(const ObjectEntry *entry, const Identity *identity)
{
    const char *path = (const char *)(entry + 1) + identity->build_id_size;
    size_t length = strlen(identity->directory);
    return entry->build_id_size == identity->build_id_size &&
           (!identity->build_id ||
            memcmp(entry + 1, identity->build_id, identity->build_id_size) == 0) &&
           memcmp(path, identity->directory, length) == 0 &&
           memcmp(path + length, identity->name, strlen(identity->name) + 1) == 0;
}

/* Returns the object's number, or 0 if the table lacks the room. */
static uint32_t list_object(const Pool *pool, const Identity *identity, size_t spare)
{
    size_t size = sizeof(ObjectEntry) + identity->build_id_size + strlen(identity->directory) +
                  strlen(identity->name) + 1;
    ObjectEntry *entry = NULL;
    for (TableWalk walk = {0}; !entry && tdfrt__next_entry(pool, &walk);)
        if (walk.kind == TABLE_OBJECT && walk.size >= size && describes(walk.entry, identity))
            entry = walk.entry;
    if (!entry && (entry = tdfrt__begin_entry(pool, size, spare))) {
        entry->bias = identity->bias;
        entry->build_id_size = identity->build_id_size;
        char *text = (char *)(entry + 1);
        if (identity->build_id)
            text = mempcpy(text, identity->build_id, identity->build_id_size);
        memcpy(stpcpy(text, identity->directory), identity->name, strlen(identity->name) + 1);
        tdfrt__finish_entry(entry, TABLE_OBJECT);
    }
    return entry ? object_number((size_t)((uint8_t *)entry - pool->table)) : 0;
}

static uint64_t hash_of(const Identity *identity)
{
    uint64_t hash = scramble(1, identity->bias);
    for (size_t i = 0; i + sizeof(uint64_t) <= identity->build_id_size; i += sizeof(uint64_t))
        hash = scramble(hash, load_u64(identity->build_id + i, false));
    for (const char *c = identity->name; identity->build_id_size < sizeof(uint64_t) && *c; c++)
        hash = scramble(hash, (uint8_t)*c);
    return hash;
}

/* One word holds both the key and the number, so the cache needs no lock. */
static uint32_t number_of(const Pool *pool, const Identity *identity, uint64_t hash)
{
    static Atomic64 cache[CACHE_SIZE];
    hash = scramble(hash, (uintptr_t)pool);
    Atomic64 *cached = &cache[hash % CACHE_SIZE];
    uint64_t word = LOAD(cached);
    if (word >> CACHE_KEY_SHIFT != hash >> CACHE_KEY_SHIFT)
        STORE(cached,
              word = hash >> CACHE_KEY_SHIFT << CACHE_KEY_SHIFT | list_object(pool, identity, 0));
    return (uint32_t)(word & ((1U << CACHE_KEY_SHIFT) - 1));
}

/* The tables lie in the segment that has their index. */
static Cursor frame_index(const Image *image, const uint8_t *index)
{
    for (size_t i = 0; index && i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        size_t at = (uintptr_t)index - image->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && at < segment->p_memsz)
            return (Cursor){index - at, segment->p_memsz, at};
    }
    return (Cursor){0};
}

bool tdfrt__find_object(const Pool *pool, uintptr_t address, LoadedObject *object)
{
    Image image;
    ImageExtent extent;
    if (!tdfrt__find_image(address, &image, &extent))
        return false;
    Identity identity = identify(&image);
    uint64_t hash = hash_of(&identity);
    bool is_unique = identity.build_id_size >= sizeof hash || !*image.name;
    *object = (LoadedObject){extent.begin,
                             extent.end,
                             image.bias,
                             frame_index(&image, extent.frame_index),
                             number_of(pool, &identity, hash),
                             is_unique ? hash : 0};
    return true;
}

void tdfrt__prepare_stacks(void)
{
    if (*program_path)
        return;
    tdfrt__meet_loader();
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) <= 0)
        strncpy(program_path, program_invocation_name, sizeof program_path - 1);
    if (getcwd(first_directory, sizeof first_directory - 1))
        first_directory[strlen(first_directory)] = '/';
}

typedef struct Listing {
    const Pool *pool;
    bool is_under_way;
} Listing;

/*
 * Modules come first, so half the table is left to them, besides the room that they must leave. A
 * frame lists its object in any case.
 */
static int list_loaded_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    /* Two threads that race here at worst both list. */
    static const Pool *listed_in;
    static unsigned long long listed_loads;
    Listing *listing = context;
    if (!listing->is_under_way && LOAD(&listed_in) == listing->pool &&
        LOAD(&listed_loads) == object->dlpi_adds)
        return 1;
    listing->is_under_way = true;
    STORE(&listed_in, listing->pool);
    STORE(&listed_loads, object->dlpi_adds);
    Image image = tdfrt__listed_image(object);
    Identity identity = identify(&image);
    list_object(listing->pool, &identity,
                pool_count(listing->pool, REGION_TABLE) / 2 + ROOM_FOR_NOTICES);
    return 0;
}

/* A child may have been forked while another thread held the loader's lock. */
void tdfrt__list_objects(void)
{
    Listing listing = {tdfrt__current_pool(), false};
    if (listing.pool && !LOAD(&tdfrt__recorder.sentinel->first_key))
        dl_iterate_phdr(list_loaded_object, &listing);
}
