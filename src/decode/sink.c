#include "decode/sink.h"

#include "base/files.h"

#include <unistd.h>

bool sink_open(Sink *sink, const Output *output, bool spooled)
{
    int spool = spooled ? open_scratch_file(output->reporter) : -1;
    *sink = (Sink){output, {"a temporary file", NULL, spool, output->reporter}, 0, false};
    return !spooled || spool >= 0;
}

void sink_flush(Sink *sink, Buffer *bytes)
{
    const Output *target = sink->spool.descriptor >= 0 ? &sink->spool : sink->output;
    sink->failed = sink->failed || !output_write(target, bytes->data, bytes->length);
    sink->size += bytes->length;
    bytes->length = 0;
}

void sink_replace_header(Sink *sink, const Buffer *header)
{
    const Output *output = sink->output;
    sink->failed = sink->failed || !output_write(output, header->data, header->length);
    if (!sink->failed && (lseek(sink->spool.descriptor, (off_t)header->length, SEEK_SET) < 0 ||
                          !copy_stream(sink->spool.descriptor, output->descriptor)))
        sink->failed = !report_errno(output->reporter, "write", output->path);
}

void sink_close(Sink *sink)
{
    if (sink->spool.descriptor >= 0)
        close(sink->spool.descriptor);
}
