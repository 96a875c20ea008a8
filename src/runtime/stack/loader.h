/* What the dynamic loader knows of an address, found without its lock. */
#ifndef RUNTIME_STACK_LOADER_H
#define RUNTIME_STACK_LOADER_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An ELF object in memory. */
typedef struct Image {
    const char *name; /* empty for the program */
    uintptr_t bias;   /* of its addresses from those in its file */
    const ElfW(Phdr) * segments;
    size_t segment_count;
} Image;

typedef struct ImageExtent {
    uintptr_t begin;
    uintptr_t end;
    const uint8_t *frame_index; /* its .eh_frame_hdr, or NULL */
} ImageExtent;

/* Once, before the others, and not in a signal handler. */
void tdfrt__meet_loader(void);
/* Of what dl_iterate_phdr gives. */
Image tdfrt__listed_image(const struct dl_phdr_info *object);
/* Returns false if no object has the address. It is safe in a signal handler. */
bool tdfrt__find_image(uintptr_t address, Image *image, ImageExtent *extent);

#endif
