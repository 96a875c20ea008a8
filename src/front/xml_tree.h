/* An XML file as a tree of elements, with its XIncludes in place. Only local files are read. */
#ifndef FRONT_XML_TREE_H
#define FRONT_XML_TREE_H

#include "base/diagnostics.h"

typedef struct Element {
    const char *name;        /* without any namespace */
    const char **attributes; /* names and values in turn, then NULL */
    Location location;       /* of the start tag */
    ARRAY_OF(struct Element *) children;
} Element;

/* NULL after an error. The paths of included files are added to `includes`. */
Element *read_xml_tree(Source *source, Diagnostics *diagnostics, StringList *includes);

/* Whether the source begins as XML whose root has one of the names, which end with NULL. */
bool xml_root_is(const Source *source, const char *const *names);

/* Names are compared without regard to letter case. */
bool element_is(const Element *element, const char *name);
/* NULL if the element does not have it. */
const char *attribute(const Element *element, const char *name);
/* Where the attribute's value is written, or else the element. */
Location attribute_location(const Element *element, const char *name);

#endif
