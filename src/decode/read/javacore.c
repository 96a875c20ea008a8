/*
 * Each line of a javacore starts with a tag. That of a thread has had these forms:
 *
 *     3XMTHREADINFO      "main" J9VMThread:0x7700, omrthread_t:0x7F7A4C007100, ...
 *     3XMTHREADINFO      "main" TID:0x000A9C00, j9thread_t:0x00015370, ...
 *     3XMTHREADINFO      "main" (TID:0x0008E900, sys_thread_t:0x00387A64, ...
 *
 * The name is written as it is, with any quotes and line ends, so it reaches to the last place
 * where an id follows a quote. The file is read once, as far as the end of its threads, and of a
 * long line only the two ends are kept.
 */
#include "decode/read/javacore.h"

#include "base/ebcdic.h"
#include "base/source.h"
#include "base/text.h"
#include "decode/read/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { HEAD_SIZE = 64 << 10, KEPT_END = 2048 };

typedef struct JavacoreParser {
    Javacore *javacore;
    const Map *wanted;
    Buffer line;
    Buffer thread; /* from the start of a name whose end is still to come */
    bool is_in_name;
    bool has_tags;
    bool is_in_threads;
    bool is_past_threads;
} JavacoreParser;

static void add_keeping_ends(Buffer *text, const char *bytes, size_t size)
{
    buffer_add(text, bytes, size);
    if (text->length <= (size_t)3 * KEPT_END)
        return;
    memcpy(text->data + KEPT_END, text->data + text->length - KEPT_END, KEPT_END);
    text->length = (size_t)2 * KEPT_END;
}

/* The text after the first of the prefixes that it has, or NULL. The list ends with NULL. */
static const char *after_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (starts_with(text, *prefixes))
            return text + strlen(*prefixes);
    return NULL;
}

/* Reads an address and the comma after it. Returns NULL if they are not there. */
static const char *scan_address(const char *text, uint64_t *address)
{
    if (!text)
        return NULL;
    text += starts_with(text, "0x") ? 2 : 0;
    size_t digits = strspn(text, "0123456789ABCDEFabcdef");
    if (digits == 0 || digits > 16 || text[digits] != ',')
        return NULL;
    *address = strtoull(text, NULL, 16);
    return text + digits + 1;
}

static const char *copy_name(Arena *arena, const char *name, size_t length)
{
    static const char *const excuses[] = {"<name locked>", "<name unavailable>", "(access error)"};
    for (size_t i = 0; i < COUNT_OF(excuses); i++)
        if (spells(name, name + length, excuses[i]))
            return "";
    if (length > MAX_JAVACORE_NAME)
        for (length = MAX_JAVACORE_NAME; length && (name[length] & 0xC0) == 0x80;)
            length--;
    return arena_copy(arena, name, length);
}

/* Takes the thread if `quote` is the one that ends its name. The current thread comes twice. */
static bool take_thread(JavacoreParser *parser, const char *quote)
{
    static const char *const ids[] = {"\" J9VMThread:", "\" TID:", "\" (TID:", NULL};
    static const char *const handles[] = {" omrthread_t:", " j9thread_t:", " sys_thread_t:", NULL};
    uint64_t id;
    const char *rest = scan_address(after_any(quote, ids), &id);
    if (!rest)
        return false;
    Map *threads = &parser->javacore->threads;
    if (!map_find(parser->wanted, &id, sizeof id) || map_find(threads, &id, sizeof id))
        return true;
    JavacoreThread *thread = ARENA_NEW(threads->arena, JavacoreThread, 1);
    scan_address(after_any(rest, handles), &thread->handle);
    thread->name =
        copy_name(threads->arena, parser->thread.data, (size_t)(quote - parser->thread.data));
    *map_slot(threads, &id, sizeof id) = thread;
    return true;
}

static void continue_name(JavacoreParser *parser, const char *line)
{
    size_t length = strlen(line);
    add_keeping_ends(&parser->thread, line, length);
    const char *end = buffer_string(&parser->thread) + parser->thread.length;
    const char *quote = end - (length < KEPT_END ? length : KEPT_END);
    const char *last = NULL;
    while ((quote = strchr(quote, '"')))
        last = quote++;
    parser->is_in_name = !last || !take_thread(parser, last);
    buffer_add_char(&parser->thread, '\n');
}

/* As in "Date: 2020/10/08 at 16:57:56:923". Older VMs leave the milliseconds out. */
static int64_t parse_local_ms(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y/%m/%d at %H:%M:%S", &parts);
    uint64_t ms = 0;
    if (rest && *rest++ == ':' && !scan_number(&rest, 999, &ms))
        ms = 0;
    return rest ? (int64_t)timegm(&parts) * 1000 + (int64_t)ms : 0;
}

static uint64_t parse_leading_number(const char *text, uint64_t most)
{
    uint64_t number;
    return scan_number(&text, most, &number) ? number : 0;
}

static bool has_tag(const char *line, const char *tag)
{
    return starts_with(line, tag) && is_blank(line[strlen(tag)]);
}

/* A line of the form "TAG   Label: value". */
static void take_fact(Javacore *javacore, const char *line)
{
    const char *value = strchr(line, ':');
    if (!value)
        return;
    value += 1 + strspn(value + 1, " ");
    if (has_tag(line, "1TIDATETIME"))
        javacore->written_local_ms = parse_local_ms(value);
    else if (has_tag(line, "1CISTARTTIME"))
        javacore->started_local_ms = parse_local_ms(value);
    else if (has_tag(line, "1TINANOTIME"))
        javacore->written_ns = parse_leading_number(value, UINT64_MAX);
    else if (has_tag(line, "1CISTARTNANO"))
        javacore->started_ns = parse_leading_number(value, UINT64_MAX);
    else if (has_tag(line, "1CIPROCESSID"))
        javacore->pid = (uint32_t)parse_leading_number(value, UINT32_MAX);
    else if (has_tag(line, "1TIFILENAME") && parse_dump_name(value).pid)
        javacore->name = parse_dump_name(value);
}

static void take_line(JavacoreParser *parser, const char *line)
{
    const char *rest = line + strcspn(line, " \t");
    rest += strspn(rest, " \t");
    if (has_tag(line, "3XMTHREADINFO")) {
        parser->has_tags = parser->is_in_threads = true;
        parser->is_in_name = false;
        parser->thread.length = 0;
        if (*rest == '"')
            continue_name(parser, rest + 1);
    } else if (has_tag(line, "0SECTION")) {
        parser->has_tags = true;
        parser->is_past_threads = parser->is_in_threads;
    } else if (parser->is_in_name) {
        continue_name(parser, line);
    } else if (*line == '1' && !parser->is_in_threads) {
        take_fact(parser->javacore, line);
    }
}

/* A last line without an end is never taken, since it may have been cut anywhere. */
static void take_bytes(JavacoreParser *parser, const char *bytes, size_t size)
{
    Buffer *line = &parser->line;
    for (const char *end = bytes + size; bytes < end && !parser->is_past_threads;) {
        const char *line_end = memchr(bytes, '\n', (size_t)(end - bytes));
        add_keeping_ends(line, bytes, (size_t)((line_end ? line_end : end) - bytes));
        if (!line_end)
            return;
        line->length -= line->length && line->data[line->length - 1] == '\r';
        const char *text = buffer_string(line);
        take_line(parser, text + (starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0));
        line->length = 0;
        bytes = line_end + 1;
    }
}

static void note_errno(Javacore *javacore)
{
    javacore->fault = arena_format(javacore->threads.arena, "%s", strerror(errno));
    javacore->is_unreadable = true;
}

/* Reads HEAD_SIZE bytes, or as many as are left. */
static size_t read_block(Javacore *javacore, int descriptor, char *block)
{
    size_t size = 0;
    while (size < HEAD_SIZE && !javacore->fault) {
        ssize_t got = read(descriptor, block + size, HEAD_SIZE - size);
        if (got == 0)
            break;
        if (got > 0)
            size += (size_t)got;
        else if (errno != EINTR)
            note_errno(javacore);
    }
    return size;
}

static const char *why_no_javacore(const Javacore *javacore, const char *head, size_t size)
{
    Arena *arena = javacore->threads.arena;
    if (size == 0)
        return "it is empty";
    if (looks_like_ebcdic(head, size))
        return arena_format(arena, "it is in EBCDIC; %s", ebcdic_advice(arena, javacore->path));
    if (source_is_utf16(&(Source){.text = head, .size = size}))
        return "it is in UTF-16; save it as UTF-8";
    return "it is not a javacore";
}

static bool unpack(Javacore *javacore, TraceFile *file)
{
    if (gunzip(file, gunzip_limit(file), NULL) != STATUS_FAILURE &&
        lseek(file->descriptor, 0, SEEK_SET) == 0)
        return true;
    javacore->fault = "it is gzipped, and could not be unpacked; use gunzip first";
    return false;
}

static void parse_file(JavacoreParser *parser, TraceFile *file, JavacoreReading reading)
{
    Javacore *javacore = parser->javacore;
    char *block = must_have(calloc(HEAD_SIZE + 1, 1));
    bool is_packed = file->size && is_gzipped(file);
    size_t size = 0;
    if (is_packed && reading == JAVACORE_HEAD && peek_gzipped(file, block, HEAD_SIZE))
        size = strlen(block);
    else if (!is_packed || unpack(javacore, file))
        size = read_block(javacore, file->descriptor, block);
    take_bytes(parser, block, size);
    if (!parser->has_tags && !javacore->fault)
        javacore->fault = why_no_javacore(javacore, block, size);
    /* A block of zeros is where a file ends that was never written in full. */
    while (reading != JAVACORE_HEAD && !parser->is_past_threads &&
           (size = read_block(javacore, file->descriptor, block)) && !is_zeros(block, size))
        take_bytes(parser, block, size);
    javacore->is_cut = !parser->is_past_threads;
    free(block);
}

Javacore read_javacore(Arena *arena, const char *path, JavacoreReading reading, const Map *wanted)
{
    Javacore javacore = {.path = path, .name = parse_dump_name(path), .threads = {.arena = arena}};
    JavacoreParser parser = {.javacore = &javacore, .wanted = wanted};
    bool is_given = reading == JAVACORE_GIVEN;
    TraceFile file = {.path = path,
                      .descriptor = open(path, O_RDONLY | O_NOCTTY | (is_given ? 0 : O_NONBLOCK))};
    struct stat about;
    if (file.descriptor < 0 || fstat(file.descriptor, &about) != 0) {
        note_errno(&javacore);
    } else {
        file.size = S_ISREG(about.st_mode) ? (uint64_t)about.st_size : 0;
        if (file.size || is_given)
            parse_file(&parser, &file, reading);
        else
            javacore.fault = "it is empty";
    }
    if (file.descriptor >= 0)
        close(file.descriptor);
    buffer_free(&parser.line);
    buffer_free(&parser.thread);
    if (!javacore.pid)
        javacore.pid = javacore.name.pid;
    return javacore;
}
