/*
 * dl_iterate_phdr takes the loader's lock, for which no record may wait. glibc has _dl_find_object
 * instead, from 2.35 on.
 *
 * On musl we read the list of objects that the loader keeps for debuggers. It only grows, since
 * dlclose does nothing. But a dlopen that fails takes back what it has added, so an entry is
 * *settled*, and may be read, only once it has been seen while no dlopen was under way.
 */
#include "runtime/stack/loader.h"

#include "runtime/pool.h"

#include <dlfcn.h>
#include <sys/auxv.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as integers

#if defined(DLFO_STRUCT_HAS_EH_DBASE) || !defined(__GLIBC__)
/* A shared object's first segment starts with its header. */
static Image image_at(const struct link_map *map, const ElfW(Ehdr) * header)
{
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return (Image){map->l_name, map->l_addr, NULL, 0};
    return (Image){map->l_name, map->l_addr, (const void *)((const char *)header + header->e_phoff),
                   header->e_phnum};
}
#endif

#if defined(__GLIBC__)
void tdfrt__meet_loader(void)
{
}

Image tdfrt__listed_image(const struct dl_phdr_info *object)
{
    return (Image){object->dlpi_name, object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum};
}

bool tdfrt__find_image(uintptr_t address, Image *image, ImageExtent *extent)
{
#if defined(DLFO_STRUCT_HAS_EH_DBASE)
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *image = *map->l_name
                 ? image_at(map, found.dlfo_map_start)
                 : (Image){"", map->l_addr, (const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    *extent = (ImageExtent){(uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end,
                            found.dlfo_eh_frame};
    return true;
#else
    (void)address, (void)image, (void)extent;
    return false;
#endif
}
#else
static Image program;
static const struct r_debug *loader; /* NULL in a static program */

/* musl gives the program a name, and the vDSO none. */
static Image renamed(Image image)
{
    if (image.segments == program.segments)
        image.name = "";
    else if (!*image.name)
        image.name = "linux-vdso.so.1";
    return image;
}

Image tdfrt__listed_image(const struct dl_phdr_info *object)
{
    return renamed(
        (Image){object->dlpi_name, object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum});
}

/* The entry after that at `place` in the list, if it is settled. */
static const struct link_map *next_settled(const struct link_map *map, uint32_t place)
{
    static uint32_t settled; /* the last place that is */
    if (place < LOAD(&settled))
        return LOAD(&map->l_next);
    const struct link_map *next = LOAD(&map->l_next);
    if (!next || LOAD(&loader->r_state) != RT_CONSISTENT || LOAD(&map->l_next) != next)
        return NULL;
    raise_to(&settled, place + 1);
    return next;
}

/* The shared object that starts nearest below the address, or NULL. */
static const struct link_map *nearest_below(uintptr_t address)
{
    const struct link_map *nearest = NULL;
    const struct link_map *map = loader ? loader->r_map : NULL;
    for (uint32_t place = 0; map && (map = next_settled(map, place)); place++)
        if (map->l_addr <= address && map->l_addr > (nearest ? nearest->l_addr : 0))
            nearest = map;
    return nearest;
}

static int note_program(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)size, (void)unused;
    program = (Image){"", first->dlpi_addr, first->dlpi_phdr, first->dlpi_phnum};
    return 1;
}

void tdfrt__meet_loader(void)
{
    dl_iterate_phdr(note_program, NULL);
    for (size_t i = 0; i < program.segment_count; i++) {
        const ElfW(Dyn) *entry = (const void *)(program.bias + program.segments[i].p_vaddr);
        for (; program.segments[i].p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_DEBUG)
                loader = (const void *)entry->d_un.d_ptr;
    }
    nearest_below(0); /* settles those that are there */
}

static bool has_address(const Image *image, uintptr_t address, ImageExtent *extent)
{
    *extent = (ImageExtent){UINTPTR_MAX, 0, NULL};
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        uintptr_t begin = image->bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            extent->frame_index = (const uint8_t *)begin;
        if (segment->p_type == PT_LOAD) { /* these are in ascending order */
            extent->begin = extent->end ? extent->begin : begin;
            extent->end = begin + segment->p_memsz;
        }
    }
    return extent->begin <= address && address < extent->end;
}

bool tdfrt__find_image(uintptr_t address, Image *image, ImageExtent *extent)
{
    *image = program;
    if (has_address(image, address, extent))
        return true;
    const struct link_map *map = nearest_below(address);
    if (!map)
        return false;
    *image = renamed(image_at(map, (const void *)map->l_addr));
    return has_address(image, address, extent);
}
#endif

// NOLINTEND(performance-no-int-to-ptr)
