/*
 * Renders one record with libtdf, as text and as typed values.
 *
 *     cc render.c $(pkg-config --cflags --libs tdf) -o render
 *     printf '\007\0\0\0tea\0' | ./render ut_shop.dat shop 0
 *
 * The bytes on standard input are the arguments as OMR's engine writes them on x86-64.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tdf.h>

static void print_value(const TdfMessage *message, uint32_t field)
{
    size_t length;
    const char *text = tdf_message_string(message, field, &length);
    switch (tdf_message_class(message, field)) {
    case TDF_VALUE_SIGNED:
        printf("%" PRId64 "\n", tdf_message_signed(message, field));
        break;
    case TDF_VALUE_UNSIGNED:
        printf("%" PRIu64 "\n", tdf_message_unsigned(message, field));
        break;
    case TDF_VALUE_REAL:
        printf("%g\n", tdf_message_real(message, field));
        break;
    default:
        printf("%.*s\n", (int)length, text ? text : "");
    }
}

/* The name of an enum's value or of an error, a set of flags, an address and so on. */
static void print_meaning(const TdfMessage *message, uint32_t field)
{
    char text[1024];
    tdf_message_value_text(message, field, text, sizeof text);
    puts(text);
}

static TdfStatus print_record(const TdfTracepoint *tracepoint, const void *bytes, size_t size)
{
    TdfMessage *message;
    TdfStatus status = tdf_message_new(tracepoint, &message);
    if (status != TDF_OK)
        return status;
    status = tdf_message_read(message, 0, bytes, size);
    char text[1024];
    tdf_message_text(message, text, sizeof text);
    puts(text);
    for (uint32_t i = 0; i < tdf_tracepoint_field_count(tracepoint); i++) {
        const TdfField *field = tdf_tracepoint_field(tracepoint, i);
        printf("  %s = ", tdf_field_name(field));
        if (tdf_field_meaning(field) == TDF_MEANING_PLAIN)
            print_value(message, i);
        else
            print_meaning(message, i);
    }
    tdf_message_free(message);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: render CATALOG MODULE NUMBER <BYTES\n", stderr);
        return 2;
    }
    unsigned char bytes[4096];
    size_t size = fread(bytes, 1, sizeof bytes, stdin);

    TdfCatalog *catalog;
    TdfStatus status = tdf_catalog_open(argv[1], &catalog);
    if (status == TDF_OK) {
        const TdfModule *module = tdf_catalog_find_module(catalog, argv[2]);
        uint32_t number = (uint32_t)strtoul(argv[3], NULL, 10);
        status = print_record(module ? tdf_module_tracepoint(module, number) : NULL, bytes, size);
    }
    if (status != TDF_OK)
        fprintf(stderr, "render: %s\n", tdf_status_text(status));
    tdf_catalog_close(catalog);
    return status != TDF_OK;
}
