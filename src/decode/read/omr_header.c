/* The file header of OMR's traces, and the clock that it implies. */
#include "base/bytes.h"
#include "catalog/tdf.h"
#include "decode/read/omr.h"

enum {
    HEADER_LENGTH = 4,
    HEADER_BUFFER_SIZE = 16,
    HEADER_BYTE_ORDER = 20,
    HEADER_SECTIONS = 24,
    MAX_HEADER_SIZE = 16 << 20,
    MOST_STRINGS = 100000, /* of a section */
};

typedef enum SectionIndex { TRACE, SERVICE, STARTUP, ACTIVATION, PROCESSOR } SectionIndex;

enum { TRACE_SECTION_SIZE = 44, PROCESSOR_SECTION_SIZE = 72 };
enum { CLOCK_SEQUENCE, CLOCK_SPECIAL, CLOCK_AIX = 3, CLOCK_TOD = 6, CLOCK_J9 };

typedef struct HeaderSection {
    uint64_t offset;
    uint32_t size; /* 0 if it is absent or damaged */
} HeaderSection;

static HeaderSection find_section(TraceFile *file, const OmrHeader *header, SectionIndex index)
{
    static const char *const tags[] = {"UTTS", "UTSS", "UTSO", "UTTA", "UTPR"};
    uint8_t bytes[8];
    read_at(file, HEADER_SECTIONS + (uint64_t)4 * index, bytes, 4);
    HeaderSection section = {load_u32(bytes, header->big_endian), 0};
    read_at(file, section.offset, bytes, sizeof bytes);
    uint32_t size = load_u32(bytes + 4, header->big_endian);
    if (memcmp(bytes, tags[index], 4) == 0 && size >= TAG_BLOCK_SIZE &&
        section.offset + size <= header->size)
        section.size = size;
    return section;
}

/* Zeroes `bytes` and returns false if the section is not there. */
static bool read_section(TraceFile *file, const OmrHeader *header, SectionIndex index,
                         uint8_t *bytes, size_t size)
{
    HeaderSection section = find_section(file, header, index);
    memset(bytes, 0, size);
    return section.size >= size && read_at(file, section.offset, bytes, size) == size;
}

const char *read_omr_header(TraceFile *file, OmrHeader *header)
{
    uint8_t fixed[FIXED_HEADER_SIZE];
    if (read_at(file, 0, fixed, sizeof fixed) < sizeof fixed)
        return "it ends inside its header";
    bool big = load_u32(fixed + HEADER_BYTE_ORDER, true) == BYTE_ORDER_MARK;
    *header = (OmrHeader){.big_endian = big,
                          .size = load_u32(fixed + HEADER_LENGTH, big),
                          .buffer_size = load_u32(fixed + HEADER_BUFFER_SIZE, big)};
    if (load_u32(fixed + HEADER_BYTE_ORDER, big) != BYTE_ORDER_MARK ||
        header->size < sizeof fixed || header->size > MAX_HEADER_SIZE ||
        header->buffer_size < MIN_BUFFER_SIZE)
        return "its header is damaged";
    if (header->buffer_size > MAX_BUFFER_SIZE)
        return "its buffers are larger than the limit of 64 MiB, or its header is damaged";
    if (header->size > file->size)
        return "it ends inside its header";

    uint8_t trace[TRACE_SECTION_SIZE];
    uint8_t processor[PROCESSOR_SECTION_SIZE];
    read_section(file, header, TRACE, trace, sizeof trace);
    bool has_processor = read_section(file, header, PROCESSOR, processor, sizeof processor);
    header->start_ticks = load_u64(trace + 16, big);
    header->start_ms = load_u64(trace + 24, big);
    header->external = load_u32(trace + 32, big) != 0;
    header->generations = load_u32(trace + 36, big);
    header->pointer_size = load_u32(trace + 40, big);
    if (header->pointer_size != 4 && header->pointer_size != 8)
        header->pointer_size = load_u32(processor + 40, big) == 32 ? 4 : 8;
    header->clock_kind = has_processor ? load_u32(processor + 68, big) : CLOCK_J9;
    return NULL;
}

/* A section's strings, which NULs or any of `separators` end. */
static StringList read_strings(OmrTrace *omr, TraceFile *file, SectionIndex index,
                               const char *separators)
{
    Arena *arena = omr->set->arena;
    HeaderSection section = find_section(file, &omr->header, index);
    size_t size = section.size ? section.size - TAG_BLOCK_SIZE : 0;
    char *text = arena_allocate(arena, size + 1);
    read_at(file, section.offset + TAG_BLOCK_SIZE, text, size);
    StringList strings = {0};
    for (size_t at = 0, length; at < size && strings.count < MOST_STRINGS; at += length + 1) {
        length = strcspn(text + at, separators);
        text[at + length] = '\0';
        if (length)
            *ARRAY_ADD(arena, &strings) = text + at;
    }
    return strings;
}

/* A code that is newer than the table is shown as its number. */
static const char *name_in(const OmrTrace *omr, const char *const *names, size_t count,
                           uint32_t code)
{
    return code < count ? names[code] : arena_format(omr->set->arena, "%u", code);
}

static void describe_processor(OmrTrace *omr, TraceFile *file)
{
    static const char *const architectures[] = {"Unknown", "x86",   "S390",  "Power",  "IA64",
                                                "S390X",   "AMD64", "RISCV", "AArch64"};
    static const char *const subtypes[] = {"i486",          "i586",     "Pentium II", "Pentium III",
                                           "Merced",        "McKinley", "PowerRS",    "PowerPC",
                                           "GigaProcessor", "ESA",      "Pentium IV", "T-Rex",
                                           "Opteron",       "RV64G",    "Armv8-A"};
    static const char *const clocks[] = {"Sequence Counter", "Special",     "RDTSC Timer",
                                         "AIX Timer",        "MFSPR Timer", "MFTB Timer",
                                         "STCK Timer",       "J9 timer"};
    uint8_t bytes[PROCESSOR_SECTION_SIZE];
    bool big = omr->header.big_endian;
    OmrDescription *description = &omr->description;
    description->says_big_endian = big;
    description->word_bits = 8 * omr->header.pointer_size;
    if (!read_section(file, &omr->header, PROCESSOR, bytes, sizeof bytes))
        return;
    description->architecture =
        name_in(omr, architectures, COUNT_OF(architectures), load_u32(bytes + 32, big));
    description->processor = name_in(omr, subtypes, COUNT_OF(subtypes), load_u32(bytes + 64, big));
    description->clock = name_in(omr, clocks, COUNT_OF(clocks), omr->header.clock_kind);
    description->says_big_endian = load_u32(bytes + 36, big) != 0;
    description->word_bits = load_u32(bytes + 40, big);
    description->processors = load_u32(bytes + 44, big);
    trace_add_fact(omr->set, &omr->trace, "architecture", "Architecture",
                   description->architecture);
    trace_add_fact(omr->set, &omr->trace, "processor", "Processor", description->processor);
    trace_add_number(omr->set, &omr->trace, "processors", "Processors", description->processors);
    trace_add_fact(omr->set, &omr->trace, "clock", "Clock", description->clock);
}

/* Only the service level tells, as in "JRE 1.8.0 Linux amd64-64". OMR's own has no system. */
static unsigned system_of(const char *service_level)
{
    static const struct {
        const char *words;
        unsigned system;
    } systems[] = {
        {" Linux ppc", TDF_ENCODING_LINUX_POWERPC},
        {" AIX ", TDF_ENCODING_AIX},
        {" Mac OS X ", TDF_ENCODING_MACOS},
        {" Windows ", TDF_ENCODING_WINDOWS},
        {" z/OS ", TDF_ENCODING_ZOS},
        {" OS/400 ", TDF_ENCODING_OTHER_SYSTEM},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (strstr(service_level, systems[i].words))
            return systems[i].system;
    return TDF_ENCODING_LINUX;
}

void describe_omr_trace(OmrTrace *omr, TraceFile *file)
{
    const OmrHeader *header = &omr->header;
    Trace *trace = &omr->trace;
    trace->encoding = (header->big_endian ? TDF_ENCODING_BIG_ENDIAN : 0U) |
                      (header->pointer_size == 4 ? TDF_ENCODING_POINTER_32 : 0U);
    trace->buffer_size = header->buffer_size;
    trace->start_ticks = header->start_ticks;
    for (SectionIndex index = TRACE; index <= PROCESSOR; index++) {
        HeaderSection section = find_section(file, header, index);
        if (!section.size && (section.offset || index == TRACE))
            trace_add_damage(omr->set, trace, file, HEADER_SECTIONS + (uint64_t)4 * index, 4,
                             "a section of the header is unreadable");
    }
    StringList service = read_strings(omr, file, SERVICE, "\n");
    const char *service_level = service.count ? service.items[0] : "";
    trace->encoding |= system_of(service_level);
    trace_add_fact(omr->set, trace, "service_level", "Service level", service_level);
    omr->description = (OmrDescription){.service_level = service_level,
                                        .startup = read_strings(omr, file, STARTUP, ""),
                                        .activation = read_strings(omr, file, ACTIVATION, ""),
                                        .generations = header->generations};
    describe_processor(omr, file);
    trace_add_number(omr->set, trace, "generations", "Generations", header->generations);
    trace->settings = read_strings(omr, file, ACTIVATION, "\n");
    StringList startup = read_strings(omr, file, STARTUP, "\n");
    for (size_t i = 0; i < startup.count; i++)
        *ARRAY_ADD(omr->set->arena, &trace->settings) = startup.items[i];
}

const OmrDescription *omr_description_of(const Trace *trace)
{
    return trace->format == &omr_format ? &((const OmrTrace *)trace)->description : NULL;
}

void note_write_time(OmrTrace *omr, const OmrBuffer *buffer)
{
    const OmrHeader *header = &omr->header;
    if (buffer->write_ticks <= header->start_ticks || buffer->write_ms < header->start_ms)
        return;
    WriteTime time = {(double)(buffer->write_ticks - header->start_ticks),
                      (double)(buffer->write_ms - header->start_ms)};
    for (size_t i = 0; i < COUNT_OF(omr->write_times); i++) {
        WriteTime other = omr->write_times[i];
        if (time.ticks > other.ticks) {
            omr->write_times[i] = time;
            time = other;
        }
    }
}

/* Each time is known to a millisecond, and is read a moment apart from its ticks. */
static bool allows_rate(WriteTime time, double ticks_per_ms, double tolerance)
{
    double ms = time.ticks / ticks_per_ms;
    double slack = 1.5 + tolerance * time.ms;
    return ms >= time.ms - slack && ms <= time.ms + slack;
}

static double rate_of(WriteTime time)
{
    return time.ms > 0 ? time.ticks / time.ms : time.ticks;
}

/* The latest that an earlier one bears out, since one damaged header must not skew all times. */
static WriteTime trusted_write_time(const OmrTrace *omr)
{
    const WriteTime *times = omr->write_times;
    for (size_t i = 0; i < COUNT_OF(omr->write_times); i++)
        for (size_t j = i + 1; j < COUNT_OF(omr->write_times) && times[j].ticks > 0; j++)
            if (allows_rate(times[j], rate_of(times[i]), 0.01))
                return times[i];
    return times[0];
}

/*
 * The file has no tick rate, only times to the millisecond, so for a short run the quotient is far
 * off. Where the uncertainty allows a microsecond or a nanosecond clock, it is one of those.
 */
static double ticks_per_ms(const OmrTrace *omr)
{
    const double of_microseconds = 1e3;
    const double of_nanoseconds = 1e6;
    WriteTime time = trusted_write_time(omr);
    if (omr->header.start_ticks == 0 || (time.ticks > 0 && allows_rate(time, of_microseconds, 0)))
        return of_microseconds;
    return allows_rate(time, of_nanoseconds, 0) ? of_nanoseconds : rate_of(time);
}

void calibrate_omr_clock(OmrTrace *omr)
{
    const OmrHeader *header = &omr->header;
    uint64_t most_ms = LATEST_NS / 1000000;
    Clock clock = {
        .base_ticks = header->start_ticks,
        .base_ns = (int64_t)(header->start_ms < most_ms ? header->start_ms : most_ms) * 1000000,
        .ns_per_tick = 1,
        .is_split = header->clock_kind == CLOCK_AIX,
        .is_counter = header->clock_kind <= CLOCK_SPECIAL,
    };
    if (header->clock_kind == CLOCK_TOD)
        clock.ns_per_tick = 1000.0 / 4096;
    else if (!clock.is_split && !clock.is_counter)
        clock.ns_per_tick = 1e6 / ticks_per_ms(omr);
    omr->trace.clock = clock;
    omr->trace.processes.items[0]->end_ticks = header->start_ticks;
}
