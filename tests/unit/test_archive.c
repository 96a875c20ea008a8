/* Archives of made-up traces, read back as a list of lines. */
#include "base/files.h"
#include "decode/archive/frame.h"
#include "decode/archive/writer.h"
#include "decode/merge.h"
#include "suites.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREADS = 5, RUN = 77 };

static Arena arena;
static TraceSet source;
static Trace *trace;
static TraceModule module;
static Clock pieces[2];

typedef struct File {
    int descriptor;
    const char *path;
} File;

static File new_file(void)
{
    int descriptor = memfd_create("archive", 0);
    return (File){descriptor, arena_format(&arena, "/proc/self/fd/%d", descriptor)};
}

static void set_up(void)
{
    source = (TraceSet){.arena = &arena};
    trace = ARENA_NEW(&arena, Trace, 1);
    trace_set_enrol(&source, trace, &native_format, "made-up");
    pieces[0] = (Clock){.base_ns = NS_PER_SECOND, .ns_per_tick = 1};
    trace->clock = (Clock){.ns_per_tick = 1, .pieces = pieces, .piece_count = 1};
    trace->run = RUN;
    trace->ending = trace->processes.items[0]->ending = ENDING_RUNNING;
    module = (TraceModule){.name = "m", .written = "m", .trace = trace};
    for (unsigned i = 0; i < THREADS; i++)
        trace_add_thread(&source, trace, 100 + i, arena_format(&arena, "worker %u", i));
}

static void tear_down(void)
{
    arena_free(&arena);
}

static void add_line(Buffer *out, const Record *record)
{
    buffer_format(out, "%" PRIu64 " %s %s %u %u+%u:", record->ticks, record->thread->name,
                  record_type_name(record->type), record->number, record->frames,
                  record->stack_is_cut);
    for (size_t i = 0; i < record_extent(record); i++)
        buffer_add_char(out, (char)('0' + record->bytes[i] % 79));
    buffer_format(out, " %" PRIx64 "\n", archive_checksum(record->bytes, record_extent(record)));
}

static Record random_record(size_t thread, uint64_t ticks)
{
    static uint64_t words[16];
    words[next_random() % 16] = next_random();
    static const unsigned sizes[] = {0, 3, 4, 8, 15, 64, 65};
    return (Record){.ticks = ticks,
                    .thread = trace->threads.items[thread],
                    .bytes = (const uint8_t *)words,
                    .module = &module,
                    .size = sizes[next_random() % COUNT_OF(sizes)] & 0xFF,
                    .frames = next_random() % 8 ? 0 : 3,
                    .stack_is_cut = next_random() % 16 == 0,
                    .number = next_random() & 3};
}

/* They follow each other in time. `lines` may be NULL. */
static void add_records(ArchiveWriter *writer, uint64_t first, size_t count, Buffer *lines)
{
    for (size_t i = 0; i < count; i++) {
        Record record = random_record(next_random() % THREADS, first + i);
        archive_add(writer, &record);
        if (lines)
            add_line(lines, &record);
    }
    archive_describe(writer, trace);
}

typedef struct Result {
    Arena arena;
    TraceSet set;
    Buffer lines;
    size_t records;
    size_t damage; /* notices, and files that were refused */
    size_t ends;
    const char *last_notice;
} Result;

static Result result;

static void forget_result(void)
{
    trace_set_close(&result.set);
    arena_free(&result.arena);
    buffer_free(&result.lines);
    result = (Result){.set = {.arena = &result.arena}};
}

static void read_files(const File *files, size_t count)
{
    forget_result();
    for (size_t i = 0; i < count; i++)
        result.damage += trace_set_add(&result.set, files[i].path) != STATUS_OK;
    trace_set_finish(&result.set);
    Merge merge;
    merge_start(&merge, &result.set);
    int64_t time;
    for (const Record *record; (record = merge_next(&merge, &time));) {
        result.damage += record->type == RECORD_DAMAGE;
        result.records += record->type == RECORD_TRACEPOINT;
        if (record->type != RECORD_DAMAGE)
            add_line(&result.lines, record);
    }
    merge_end(&merge);
    for (size_t t = 0; t < result.set.traces.count; t++) {
        const Trace *read = result.set.traces.items[t];
        for (size_t i = 0; i < read->notices.count; i++) {
            result.damage += read->notices.items[i].type == RECORD_DAMAGE;
            result.ends += read->notices.items[i].type == RECORD_END;
            result.last_notice = (const char *)read->notices.items[i].bytes;
        }
    }
}

static void assert_lines(Buffer *expected)
{
    ck_assert_uint_eq(result.damage, 0);
    ck_assert(strcmp(buffer_string(&result.lines), buffer_string(expected)) == 0);
    buffer_free(expected);
}

static ArchiveWriter *begin(ArchiveKind kind, File file)
{
    ArchiveWriter *writer = archive_writer_new(kind, NULL);
    archive_begin(writer, file.descriptor, kind == ARCHIVE_SEGMENT);
    return writer;
}

/* The file, without its writer's lock. */
static File copy_of(File file)
{
    File copy = new_file();
    lseek(file.descriptor, 0, SEEK_SET);
    ck_assert(copy_stream(file.descriptor, copy.descriptor));
    return copy;
}

START_TEST(a_pack_keeps_its_order_and_every_byte)
{
    File file = new_file();
    ArchiveWriter *writer = begin(ARCHIVE_PACK, file);
    Buffer lines = {0};
    add_records(writer, 500000, 100000, &lines);
    add_records(writer, 1, 10, &lines);
    /* It is long and packs well, so its frame needs padding. */
    Record zeros = random_record(0, UINT64_MAX);
    zeros.size = 3 << 20;
    zeros.bytes = arena_allocate(&arena, record_extent(&zeros));
    archive_add(writer, &zeros);
    add_line(&lines, &zeros);
    ck_assert(archive_finish(writer));
    read_files(&file, 1);
    assert_lines(&lines);
    archive_writer_free(writer);
}
END_TEST

START_TEST(a_pack_takes_catalogs_places_and_facts)
{
    File file = new_file();
    ArchiveWriter *writer = begin(ARCHIVE_PACK, file);
    TraceObject object = {.path = "/bin/shop", .number = 9};
    *ARRAY_ADD(&arena, &trace->objects) = &object;
    *ARRAY_ADD(&arena, &trace->modules) = &module;
    trace_add_fact(&source, trace, "removed", "Removed", "nothing");
    archive_set_catalog(writer, &module, "other", 5);
    archive_describe(writer, trace);
    const StoredPlace places[] = {{"inner", "a.c", 3, true}, {"outer", NULL, 0, false}};
    archive_add_places(writer, trace, (Frame){&object, 64, true}, places, 2);
    archive_add_places(writer, trace, (Frame){&object, 64, false}, places + 1, 1);
    archive_add_fact(writer, trace, (Fact){"removed", "Removed", "12", true});
    ck_assert(archive_finish(writer));

    read_files(&file, 1);
    const Trace *read = result.set.traces.items[0];
    ck_assert_str_eq(read->format->name, "native");
    ck_assert_mem_eq(read->modules.items[0]->catalog, "other", 5);
    ck_assert_uint_eq(read->facts.count, 1);
    ck_assert_str_eq(read->facts.items[0].value, "12");
    const ResolvedFrame *exact = find_resolved_frame((Frame){read->objects.items[0], 64, true});
    ck_assert(exact->count == 2 && exact->places[0].is_inlined && !exact->places[1].file);
    ck_assert_str_eq(exact->places[0].function, "inner");
    ck_assert_uint_eq(find_resolved_frame((Frame){read->objects.items[0], 64, false})->count, 1);
    ck_assert_ptr_null(find_resolved_frame((Frame){read->objects.items[0], 65, true}));
    archive_writer_free(writer);
}
END_TEST

/* As from a tail, each poll has one thread after another. */
START_TEST(segments_are_read_by_time_as_one_trace)
{
    enum { POLLS = 3, EACH = 20000 };
    File files[POLLS];
    ArchiveWriter *writer = archive_writer_new(ARCHIVE_SEGMENT, NULL);
    Buffer lines = {0};
    for (uint64_t poll = 0; poll < POLLS; poll++) {
        File *file = &files[POLLS - 1 - poll];
        *file = new_file();
        archive_begin(writer, file->descriptor, poll + 1);
        Record *records = ARENA_NEW(&arena, Record, (size_t)THREADS * EACH);
        for (size_t i = 0; i < (size_t)THREADS * EACH; i++) {
            records[i] = random_record(i % THREADS, poll * THREADS * EACH + i);
            records[i].bytes = (const uint8_t *)arena_copy(&arena, (const char *)records[i].bytes,
                                                           record_extent(&records[i]));
            add_line(&lines, &records[i]);
        }
        for (size_t t = 0; t < THREADS; t++) {
            for (size_t i = 0; i < EACH; i++)
                archive_add(writer, &records[i * THREADS + t]);
            trace->threads.items[t]->position += EACH;
        }
        archive_describe(writer, trace);
        ck_assert(archive_finish(writer));
    }
    read_files(files, POLLS);
    assert_lines(&lines);
    ck_assert_uint_eq(result.set.traces.count, 1);
    const Trace *read = result.set.traces.items[0];
    ck_assert(read->run == RUN && read->threads.count == THREADS);
    ck_assert_uint_eq(read->threads.items[0]->position, (uint64_t)POLLS * EACH);

    read_files((File[]){files[0], files[2]}, 2);
    ck_assert_uint_eq(result.damage, 1);
    read_files(files, 2);
    ck_assert_uint_eq(result.damage, 0);
    archive_writer_free(writer);
}
END_TEST

START_TEST(a_reused_thread_is_another_and_the_clock_is_refined)
{
    File file = new_file();
    ArchiveWriter *writer = begin(ARCHIVE_SEGMENT, file);
    Buffer lines = {0};
    TraceThread *thread = trace->threads.items[0];
    for (unsigned i = 0; i < 10; i++) {
        thread->serial = 1000 + i;
        thread->name = arena_format(&arena, "short %u", i);
        Record record = random_record(0, i);
        archive_add(writer, &record);
        add_line(&lines, &record);
    }
    ck_assert(archive_flush(writer));
    uint64_t size = archive_size(writer);
    ck_assert(archive_flush(writer) && archive_size(writer) == size);
    pieces[0].ns_per_tick = 2;
    pieces[1] = (Clock){.base_ticks = 50, .base_ns = 5000, .ns_per_tick = 3, .from_ticks = 50};
    trace->clock.piece_count = 2;
    ck_assert(archive_flush(writer));

    read_files(&file, 1);
    assert_lines(&lines);
    const Trace *read = result.set.traces.items[0];
    ck_assert_uint_eq(read->threads.count, 10);
    ck_assert_int_eq(clock_time_ns(&read->clock, 10), NS_PER_SECOND + 20);
    ck_assert_int_eq(clock_time_ns(&read->clock, 60), 5030);
    archive_writer_free(writer);
}
END_TEST

START_TEST(a_process_has_one_end)
{
    File files[] = {new_file(), new_file()};
    ArchiveWriter *writer = begin(ARCHIVE_SEGMENT, files[0]);
    Record end = make_notice(&arena, RECORD_END, trace->nobody, 0, "it goes on");
    archive_add_closing(writer, &end);
    ck_assert(archive_finish(writer));
    archive_begin(writer, files[1].descriptor, 2);
    add_records(writer, 1, 5, NULL);
    ck_assert(archive_flush(writer));
    read_files(files, 2);
    ck_assert(result.ends == 1 && strstr(result.last_notice, "still being recorded"));
    read_files((File[]){files[0], copy_of(files[1])}, 2);
    ck_assert(result.ends == 1 && strstr(result.last_notice, "breaks off") && !result.damage);

    trace->processes.items[0]->killed_by = "SIGKILL";
    end = make_notice(&arena, RECORD_END, trace->nobody, 0, "it is over");
    archive_add_closing(writer, &end);
    ck_assert(archive_finish(writer));
    read_files(files, 2);
    ck_assert(result.ends == 1 && strstr(result.last_notice, "it is over"));
    ck_assert_str_eq(result.set.traces.items[0]->nobody->process->killed_by, "SIGKILL");
    archive_writer_free(writer);
}
END_TEST

START_TEST(a_crash_must_have_a_thread)
{
    const TraceThread *thread = _i ? trace->nobody : trace->threads.items[0];
    TraceCrash crash = {.signal_name = "SIGSEGV", .words = "a bad address"};
    crash.record = make_notice(&arena, RECORD_CRASH, thread, 0, "it died");
    crash.record.crash = *ARRAY_ADD(&arena, &trace->crashes) = &crash;
    File file = new_file();
    ArchiveWriter *writer = begin(ARCHIVE_PACK, file);
    archive_describe(writer, trace);
    ck_assert(archive_finish(writer));
    read_files(&file, 1);
    ck_assert_uint_eq(result.set.traces.items[0]->crashes.count, !_i);
    ck_assert_uint_eq(result.damage, (unsigned)_i);
    archive_writer_free(writer);
}
END_TEST

/* Gives each frame of records to the trace with that key, with a checksum that holds. */
static void give_frames_to(File file, uint64_t key)
{
    uint8_t bytes[FRAME_HEADER_SIZE];
    FrameHeader header;
    for (off_t at = ARCHIVE_MAGIC_SIZE;
         pread(file.descriptor, bytes, sizeof bytes, at) > 0 && load_frame_header(bytes, &header);
         at += FRAME_HEADER_SIZE + (off_t)header.stored_size) {
        Buffer changed = {0};
        header.trace = header.kind == FRAME_RECORDS ? key : 0;
        put_frame_header(&changed, &header);
        ck_assert_int_eq(pwrite(file.descriptor, changed.data, changed.length, at), sizeof bytes);
        buffer_free(&changed);
    }
}

START_TEST(a_frame_must_keep_to_its_trace)
{
    Trace *other = ARENA_NEW(&arena, Trace, 1);
    trace_set_enrol(&source, other, &native_format, "other");
    other->run = RUN + 1;
    File file = new_file();
    ArchiveWriter *writer = begin(ARCHIVE_SEGMENT, file);
    add_records(writer, 1, 5, NULL);
    archive_describe(writer, other);
    ck_assert(archive_flush(writer));
    give_frames_to(file, RUN);
    read_files(&file, 1);
    ck_assert(result.records == 5 && result.damage == 0);
    give_frames_to(file, other->run);
    read_files(&file, 1);
    ck_assert(result.records == 0 && result.damage == 1);
    archive_writer_free(writer);
}
END_TEST

START_TEST(a_torn_flush_is_damage_only_without_a_writer)
{
    File file = new_file();
    ArchiveWriter *writer = begin(ARCHIVE_SEGMENT, file);
    add_records(writer, 1, 10, NULL);
    ck_assert(archive_flush(writer));
    trace->threads.items[0]->position = 99;
    add_records(writer, 11, 10, NULL);
    ck_assert(archive_flush(writer));
    ck_assert(ftruncate(file.descriptor, (off_t)archive_size(writer) - 5) == 0);
    read_files(&file, 1);
    ck_assert(result.records == 10 && !result.damage);
    read_files((File[]){copy_of(file)}, 1);
    ck_assert(result.records == 20 && result.damage == 1);
    ck_assert_uint_eq(result.set.traces.items[0]->threads.items[0]->position, 0);
    archive_writer_free(writer);
}
END_TEST

/* In the first case there is room again, and in the second the writer turns to another file. */
START_TEST(a_failed_write_loses_nothing)
{
    File files[] = {new_file(), new_file()};
    ArchiveWriter *writer = begin(ARCHIVE_SEGMENT, files[0]);
    Buffer lines = {0};
    add_records(writer, 1, 100, &lines);
    ck_assert(archive_flush(writer));
    uint64_t size = archive_size(writer);
    add_records(writer, 101, 1000, &lines);

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size + 300, before.rlim_max});
    int error = archive_flush(writer) ? 0 : errno;
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_int_eq(error, EFBIG);
    ck_assert_int_eq(lseek(files[0].descriptor, 0, SEEK_END), (off_t)size);

    if (_i)
        archive_begin(writer, files[1].descriptor, 2);
    ck_assert(archive_finish(writer));
    read_files(files, 1 + (size_t)_i);
    assert_lines(&lines);
    read_files(files + _i, 1);
    ck_assert(result.records == (_i ? 1000 : 1100) && !result.damage);
    archive_writer_free(writer);
}
END_TEST

enum { FLUSHES = 3, PER_FLUSH = 4 };

static Buffer small_archive(ArchiveKind kind, uint64_t ends[FLUSHES])
{
    File file = new_file();
    ArchiveWriter *writer = begin(kind, file);
    for (uint64_t i = 0; i < FLUSHES; i++) {
        trace->threads.items[0]->position += i != 1;
        add_records(writer, i * PER_FLUSH, PER_FLUSH, NULL);
        ck_assert(archive_flush(writer));
        ends[i] = archive_size(writer);
    }
    ck_assert(archive_finish(writer));
    archive_writer_free(writer);
    Buffer bytes = {0};
    ck_assert(read_file(file.path, &bytes));
    return bytes;
}

/* Reads the bytes without those from `from` to `to`. */
static void read_without(File file, const Buffer *bytes, size_t from, size_t to)
{
    ck_assert(ftruncate(file.descriptor, 0) == 0 && lseek(file.descriptor, 0, SEEK_SET) == 0 &&
              write_all(file.descriptor, bytes->data, from) &&
              write_all(file.descriptor, bytes->data + to, bytes->length - to));
    read_files(&file, 1);
}

START_TEST(a_flipped_or_missing_byte_is_noticed_and_costs_one_frame)
{
    uint64_t ends[FLUSHES];
    Buffer bytes = small_archive((ArchiveKind)_i, ends);
    File file = new_file();
    for (size_t at = 0; at < bytes.length; at++) {
        uint8_t *byte = (uint8_t *)&bytes.data[at];
        *byte ^= (uint8_t)(1U << at % 8);
        read_without(file, &bytes, 0, 0);
        *byte ^= (uint8_t)(1U << at % 8);
        ck_assert_msg(result.damage && result.records >= (size_t)(FLUSHES - 1) * PER_FLUSH,
                      "flip %zu", at);
        read_without(file, &bytes, at, at + 1);
        ck_assert_msg(result.damage, "without %zu", at);
        ck_assert_msg(at < ARCHIVE_MAGIC_SIZE ||
                          result.records >= (size_t)(FLUSHES - 1) * PER_FLUSH,
                      "without %zu", at);
    }
    buffer_free(&bytes);
}
END_TEST

START_TEST(a_cut_or_a_missing_frame_is_noticed)
{
    uint64_t ends[FLUSHES];
    Buffer bytes = small_archive((ArchiveKind)_i, ends);
    File file = new_file();
    for (size_t size = 0, flushes = 0; size < bytes.length; size++) {
        bool ends_flush = flushes < FLUSHES && size == ends[flushes];
        flushes += ends_flush;
        read_without(file, &bytes, size, bytes.length);
        ck_assert_msg(!result.damage == (ends_flush && _i == ARCHIVE_SEGMENT) &&
                          result.records >= flushes * PER_FLUSH,
                      "cut at %zu", size);
    }
    FrameHeader header;
    for (size_t at = ARCHIVE_MAGIC_SIZE, end; at < bytes.length; at = end) {
        ck_assert(load_frame_header((const uint8_t *)bytes.data + at, &header));
        end = at + FRAME_HEADER_SIZE + header.stored_size;
        read_without(file, &bytes, at, end);
        ck_assert_uint_eq(result.damage, 1);
        ck_assert_uint_eq(result.records,
                          (uint64_t)PER_FLUSH *
                              (header.kind == FRAME_RECORDS ? FLUSHES - 1 : FLUSHES));
    }
    buffer_free(&bytes);
}
END_TEST

START_TEST(a_counter_takes_under_four_bytes)
{
    enum { COUNT = 200000 };
    ArchiveWriter *writer = begin(ARCHIVE_SEGMENT, new_file());
    uint64_t counter = 0;
    Record record = {.thread = trace->threads.items[0],
                     .bytes = (const uint8_t *)&counter,
                     .module = &module,
                     .size = sizeof counter};
    for (; counter < COUNT; counter++) {
        record.ticks += 1000 + next_random() % 100000;
        archive_add(writer, &record);
    }
    ck_assert(archive_finish(writer));
    ck_assert_uint_lt(archive_size(writer), UINT64_C(3) * COUNT);
    archive_writer_free(writer);
}
END_TEST

START_TEST(a_bomb_is_not_unpacked)
{
    Codec *codec = codec_new();
    Buffer zeros = {0};
    Buffer stored = {0};
    buffer_repeat(&zeros, 0, 1 << 20);
    FrameHeader header = {.kind = FRAME_RECORDS};
    pack_frame(codec, &header, &zeros, 1, 0, &stored);
    ck_assert(header.stored_size < 1000 && unpack_frame(codec, &header, stored.data, &zeros));
    header.kind = FRAME_DESCRIPTIONS;
    ck_assert(!unpack_frame(codec, &header, stored.data, &zeros));
    buffer_free(&zeros);
    buffer_free(&stored);
    codec_free(codec);
}
END_TEST

TCase *archive_tests(void)
{
    TCase *tests = tcase_create("archive");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_checked_fixture(tests, NULL, forget_result);
    tcase_add_test(tests, a_pack_keeps_its_order_and_every_byte);
    tcase_add_test(tests, a_pack_takes_catalogs_places_and_facts);
    tcase_add_test(tests, segments_are_read_by_time_as_one_trace);
    tcase_add_test(tests, a_reused_thread_is_another_and_the_clock_is_refined);
    tcase_add_test(tests, a_process_has_one_end);
    tcase_add_loop_test(tests, a_crash_must_have_a_thread, 0, 2);
    tcase_add_test(tests, a_frame_must_keep_to_its_trace);
    tcase_add_test(tests, a_torn_flush_is_damage_only_without_a_writer);
    tcase_add_loop_test(tests, a_failed_write_loses_nothing, 0, 2);
    tcase_add_loop_test(tests, a_flipped_or_missing_byte_is_noticed_and_costs_one_frame, 0, 2);
    tcase_add_loop_test(tests, a_cut_or_a_missing_frame_is_noticed, 0, 2);
    tcase_add_test(tests, a_counter_takes_under_four_bytes);
    tcase_add_test(tests, a_bomb_is_not_unpacked);
    return tests;
}
