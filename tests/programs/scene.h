/* For a program that puts the recorder into the situation which its first argument names. */
#ifndef SCENE_H
#define SCENE_H

#include "ut_probe.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Scene {
    const char *name;
    void (*run)(void);
} Scene;

static int count; /* the second argument */

static inline void expect(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "expected that %s\n", what);
        _exit(3);
    }
}

/* The text depends on the step, so that a torn record shows. */
static inline void step(int writer, unsigned number)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcdefghijkl";
    Trc_Probe_step(writer, number, letters + number % sizeof letters);
}

/* Returns the exit status. */
static inline int play(const Scene *scenes, size_t scene_count, int argc, char **argv)
{
    count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
    for (size_t i = 0; argc > 1 && i < scene_count; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}

#endif
