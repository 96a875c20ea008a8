/* A javacore, of which the threads with small ids are wanted. */
#include "decode/read/javacore.h"
#include "fuzz.h"

enum { WANTED_IDS = 256 };

void fuzz_javacore(Arena *arena, const uint8_t *data, size_t size)
{
    Map wanted = {.arena = arena};
    for (uint64_t id = 0; id < WANTED_IDS; id++)
        map_mark(&wanted, &id, sizeof id);
    const char *path = as_file(data, size);
    Javacore head = read_javacore(arena, path, JAVACORE_HEAD, &wanted);
    Javacore whole = read_javacore(arena, path, JAVACORE_GIVEN, &wanted);
    require(!whole.is_unreadable, "no content makes a file unreadable");

    size_t found = 0;
    for (uint64_t id = 0; id < WANTED_IDS; id++) {
        const JavacoreThread *thread = map_find(&whole.threads, &id, sizeof id);
        const JavacoreThread *early = map_find(&head.threads, &id, sizeof id);
        found += thread != NULL;
        require(!thread || strlen(thread->name) <= MAX_JAVACORE_NAME, "a name is bounded");
        require(!early || !thread || strcmp(early->name, thread->name) == 0,
                "a cut changes no name");
    }
    require(found == whole.threads.count, "only wanted threads are kept");
}
